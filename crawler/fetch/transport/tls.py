"""The authorities that we trust, and why a certificate was not accepted."""

import os
import ssl
from functools import lru_cache

from crawler.errors import UsageError

# OpenSSL's codes for a chain that ends before it reaches an authority, and for one that ends at a stranger.
_ISSUER_MISSING = (2, 20, 21)
_SELF_SIGNED = (18, 19)


def certificate_problem(error: ssl.SSLCertVerificationError) -> str:
    """What is wrong with a certificate, and the remedy if the user has one."""
    if error.verify_code in _ISSUER_MISSING:
        return (
            "its issuer's certificate is missing: the server does not send its intermediate certificate, "
            "or the authority is a private one; --ca-file adds either"
        )
    if error.verify_code in _SELF_SIGNED:
        return f"{error.verify_message}; --ca-file adds an authority that you trust"
    return error.verify_message


def tls_context(ca_file: str | None) -> ssl.SSLContext:
    """One shared context for each `ca_file`, which adds to the defaults. Loading it takes CPU time."""
    return _context(ca_file, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=32)
def _context(ca_file: str | None, default_file: str | None, default_folder: str | None) -> ssl.SSLContext:
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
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
