"""aiosmtpd on a free loopback port. Prints the port, then each mail as a line of JSON.

Usage: smtp_server.py none|starttls|tls CERTIFICATE KEY. With TLS it wants the account "goliash", "password".
Files in the working directory turn on the refusals of `Printer`.
"""

import asyncio
import email
import email.policy
import json
import logging
import ssl
import sys
from pathlib import Path

from aiosmtpd.smtp import SMTP, AuthResult

# The tests provoke failed handshakes, which it would log at length.
logging.disable()

security, certificate, key = sys.argv[1:]
context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
context.load_cert_chain(certificate, key)


class Printer:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if Path("relay").exists():
            return "554 5.7.1 Relay access denied"
        if address.startswith("dev@") and Path("mailbox").exists():
            return f"550 5.1.1 <{address}> is unknown"
        if address.startswith("dev@") and Path("hang-up").exists():
            server.transport.close()
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if Path("sender").exists():
            return "554 Message rejected: goliash@example.com is not verified"
        if Path("sandbox").exists() and b"dev@" in envelope.content:
            return "554 Message rejected: dev@example.com is not verified"
        if Path("spam").exists() and b"api 1 was" in envelope.content:
            return "550 5.7.1 This looks like spam"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        headers = {name.lower(): str(value) for name, value in mail.items()}
        seen = {"ehlo": session.host_name, "to": envelope.rcpt_tos, "headers": headers, "body": mail.get_content()}
        print(json.dumps(seen), flush=True)
        return "250 OK"


def check(server, session, envelope, mechanism, account):
    if (account.login, account.password) == (b"goliash", b"password"):
        return AuthResult(success=True)
    return AuthResult(success=False, handled=False, message=f"535 5.7.8 {account.password.decode()} is not it")


def conversation():
    return SMTP(
        Printer(),
        hostname="localhost",
        tls_context=context if security == "starttls" else None,
        auth_required=security != "none",
        auth_require_tls=security == "starttls",
        authenticator=check,
    )


async def serve():
    wrapped = context if security == "tls" else None
    server = await asyncio.get_running_loop().create_server(conversation, "127.0.0.1", 0, ssl=wrapped)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(serve())
