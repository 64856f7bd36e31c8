"""A company's certificate authority, which no system trusts."""

import ssl

import trustme


class Authority:
    def __init__(self, folder):
        self._ca = trustme.CA()
        self.file = str(folder / "company-ca.pem")
        self._ca.cert_pem.write_to_path(self.file)

    def server(self, *names, **validity):
        """The context of a server that has a certificate for these names or addresses."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._ca.issue_cert(*(names or ["127.0.0.1"]), **validity).configure_cert(context)
        return context
