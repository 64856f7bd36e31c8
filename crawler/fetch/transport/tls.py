"""The authorities that we trust."""

import os
import ssl
from functools import lru_cache

from crawler.errors import UsageError


def tls_context(ca_file: str | None) -> ssl.SSLContext:
    """One shared context for each `ca_file`, which adds to the defaults. Loading it takes CPU time."""
    return _context(ca_file, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=32)
def _context(ca_file: str | None, default_file: str | None, default_folder: str | None) -> ssl.SSLContext:
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    # A company often hands out its issuing authority rather than the root above it.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if default_folder:
        context.load_verify_locations(capath=default_folder)
    for path in filter(None, (default_file or certifi.where(), ca_file)):
        try:
            context.load_verify_locations(path)
        except OSError as error:
            cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise UsageError(f"cannot use {path} as a CA file: {cause}") from error
    return context
