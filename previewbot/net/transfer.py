"""One libcurl transfer: what arrives through its callbacks, and what its error codes mean."""

import errno
import re
import socket
from typing import Any

import pycurl

from previewbot.addresses import AddressPolicy
from previewbot.net.dns import has_route
from previewbot.net.failures import FetchError, Reason, private_address, unanswered
from previewbot.net.line import SMALL_BODY, Flow, Phase
from previewbot.net.messages import ReadLimit

_REDIRECT_LINE = re.compile(rb"HTTP/\S+ +30[12378]")
_REDIRECT_BYTES = 2**16
_SNIFF_BYTES = 32
_NO_SOCKET: int = pycurl.SOCKET_BAD
_E_HTTP2_STREAM, _E_PROXY = 92, 97  # pycurl has no names for these.
_TLS_ERRORS = (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CIPHER)
_REASONS = {
    pycurl.E_COULDNT_CONNECT: Reason.NOT_SENT,
    pycurl.E_GOT_NOTHING: Reason.DROPPED,
    pycurl.E_PARTIAL_FILE: Reason.DROPPED,
    pycurl.E_RECV_ERROR: Reason.DROPPED,
    pycurl.E_SEND_ERROR: Reason.DROPPED,
    pycurl.E_HTTP2: Reason.HTTP2_BROKEN,
    _E_HTTP2_STREAM: Reason.HTTP2_BROKEN,
}
_NO_GOODBYE = re.compile("unexpected (TLS )?eof", re.I)
_CUT_OFF = re.compile(f"{_NO_GOODBYE.pattern}|(Recv|Send) failure|SYSCALL", re.I)
_SOCKS_LOGIN = re.compile("rejected by the SOCKS|authentication", re.I)


class _LentSocket(socket.socket):
    """pycurl duplicates it and drops it, which would be a ResourceWarning in the caller's program."""

    def __del__(self) -> None:
        self.close()


class Transfer:
    def __init__(
        self, curl: pycurl.Curl, host: str, policy: AddressPolicy, *, proxied: bool, may_be_http2: bool = False
    ) -> None:
        self._curl = curl
        self._host = host
        self._policy = policy
        self._proxied = proxied
        self._may_be_http2 = may_be_http2
        self._lines: list[bytes] = []
        self._headers: list[tuple[str, str]] = []
        self._lines_read = 0
        self._limit: int | None = None
        self._refused: str | None = None
        self._out_of_files = False
        self._tried: list[str] = []
        self.chunks: list[bytes] = []
        self.cut = False
        if not proxied:
            curl.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)

    def receive(self, flow: Flow, read_limit: ReadLimit) -> None:
        self._flow = flow
        self._read_limit = read_limit
        self._size = 0
        flow.phase = self._phase
        self._curl.setopt(pycurl.HEADERFUNCTION, self._lines.append)
        self._curl.setopt(pycurl.WRITEFUNCTION, self._write)

    def detach(self) -> None:
        """A spare handle must not keep its last body alive."""
        for option in (pycurl.HEADERFUNCTION, pycurl.WRITEFUNCTION, pycurl.OPENSOCKETFUNCTION):
            self._curl.unsetopt(option)
        del self._flow  # It refers to us, and a cycle would keep the body until the next collection.

    @property
    def has_head(self) -> bool:
        return self._has_answer() and self._lines[-1:] in ([b"\r\n"], [b"\n"])

    def header_lines(self) -> list[tuple[str, str]]:
        """Those of the last answer: a proxy's and a 1xx answer's come before it."""
        for line in self._lines[self._lines_read :]:
            name, colon, value = line.partition(b":")
            if line.startswith(b"HTTP/"):
                self._headers = []
            elif colon:
                self._headers.append((name.lower().decode("latin-1"), value.strip().decode("latin-1")))
        self._lines_read = len(self._lines)
        return self._headers

    def ended_by_closing(self, code: int, detail: str) -> bool:
        """A body of no stated length ends with its connection. Many servers then skip TLS's own goodbye."""
        if code != pycurl.E_RECV_ERROR or not _NO_GOODBYE.search(detail) or not self.has_head or self.is_http2():
            return False
        return not dict(self.header_lines()).keys() & {"content-length", "transfer-encoding"}

    def failure(self, code: int, detail: str) -> FetchError:
        error = self._failure(code, detail.rstrip("."))
        error.of_origin = error.unconfirmed and not self._was_sent()
        return error

    def _failure(self, code: int, detail: str) -> FetchError:
        host = self._host
        if self._out_of_files:
            return FetchError(
                "connection_error", "No more files can be opened.", reason=Reason.OUT_OF_FILES, transient=True
            )
        if self._refused and code == pycurl.E_COULDNT_CONNECT:
            return private_address(host, self._refused)
        if code == pycurl.E_URL_MALFORMAT:
            return FetchError("invalid_url", f"The URL cannot be sent: {detail}.")
        if self._proxied and (failure := self._proxy_failure(code, detail)):
            return failure
        if code == pycurl.E_OPERATION_TIMEDOUT or "timed out" in detail:  # The kernel may give up before we do.
            return self._timeout()
        has_ipv4 = any(":" not in address for address in self._tried)  # Many machines lack only IPv6.
        if code == pycurl.E_COULDNT_CONNECT and has_ipv4 and not any(map(has_route, self._tried)):
            return unanswered("connection_error", f"This machine has no route to {host}.", Reason.NO_ROUTE)
        if code in _TLS_ERRORS:
            return self._tls_failure(code, detail)
        cause = f"The connection to {host} failed: {detail}."
        if self.chunks:
            cause = f"{host} hung up in the middle of its answer."
        reason = _REASONS.get(code, Reason.OTHER)
        return unanswered("connection_error", cause, reason, transient=reason is not Reason.OTHER or self._proxied)

    def _proxy_failure(self, code: int, detail: str) -> FetchError | None:
        if self._curl.getinfo(pycurl.HTTP_CONNECTCODE) == 407 or (code == _E_PROXY and _SOCKS_LOGIN.search(detail)):
            return proxy_refusal()
        if code in (pycurl.E_COULDNT_RESOLVE_PROXY, pycurl.E_COULDNT_CONNECT):
            return unanswered("connection_error", f"The proxy cannot be reached: {detail}.", Reason.PROXY_FAILED)
        return None

    def _timeout(self) -> FetchError:
        reused = not self._curl.getinfo(pycurl.NUM_CONNECTS) and self._curl.getinfo(pycurl.REQUEST_SIZE)
        reason = Reason.HTTP2_SILENT if reused and self._may_be_http2 else Reason.OTHER
        problem = "did not finish its answer" if self.has_head else "did not answer"
        return unanswered("timeout", f"{self._host} {problem} in time.", reason)

    def _tls_failure(self, code: int, detail: str) -> FetchError:
        cause = f"No secure connection to {self._host}: {detail}."
        if "unable to get local issuer" in detail:
            return unanswered("tls_error", cause, Reason.ISSUER_MISSING, transient=False)
        if "unsafe legacy renegotiation disabled" in detail:  # Only with the system's OpenSSL: see openssl.py.
            advice = "to accept it, install pycurl's wheel, or set UnsafeLegacyServerConnect in openssl.cnf"
            cause = f"{self._host} lacks secure renegotiation (RFC 5746); {advice}."
        cut_off = code == pycurl.E_SSL_CONNECT_ERROR and _CUT_OFF.search(detail)
        return unanswered("tls_error", cause, Reason.NOT_SENT if cut_off else Reason.OTHER, transient=bool(cut_off))

    def is_http2(self) -> bool:
        return bool(self._curl.getinfo(pycurl.INFO_HTTP_VERSION) == pycurl.CURL_HTTP_VERSION_2_0)

    def _was_sent(self) -> bool:
        return bool(self._curl.getinfo(pycurl.REQUEST_SIZE))

    def _has_answer(self) -> bool:
        """A proxy's answer to CONNECT brings header lines too."""
        return bool(self._lines and self._curl.getinfo(pycurl.RESPONSE_CODE))

    def _phase(self) -> Phase:
        if self._has_answer():
            return Phase.RECEIVING
        return Phase.WAITING if self._curl.getinfo(pycurl.PRETRANSFER_TIME) else Phase.CONNECTING

    def _write(self, chunk: bytes) -> int | None:
        self.chunks.append(chunk)
        self._size += len(chunk)
        self._flow.received += len(chunk)
        if self._limit is None:
            self._limit = self._choose_limit()
        self.cut = self._limit is not None and self._size > self._limit
        crossed = self._size - len(chunk) <= SMALL_BODY < self._size
        if self.cut or (crossed and not self._flow.find_room(self._expected_size())):
            return 0  # A short count stops the transfer.
        return None

    def _expected_size(self) -> int:
        stated = dict(self.header_lines()).get("content-length", "")
        limit = self._limit or SMALL_BODY
        return min(int(stated), limit) if stated.isdecimal() else limit

    def _choose_limit(self) -> int | None:
        headers = dict(self.header_lines())
        if "location" in headers and any(map(_REDIRECT_LINE.match, self._lines)):
            # Its body is read only to keep the connection, which one of no stated end would lose anyway.
            return _REDIRECT_BYTES if headers.keys() & {"content-length", "transfer-encoding"} else 0
        limit = self._read_limit(headers, b"".join(self.chunks))
        return limit if self._size >= _SNIFF_BYTES or not limit else None

    def _open_socket(self, _purpose: int, target: Any) -> socket.socket | int:
        """The policy, on the very address that is about to be connected to."""
        if not self._policy.permits(target.addr[0]):
            self._refused = target.addr[0]
            return _NO_SOCKET
        self._tried.append(target.addr[0])
        try:
            return _LentSocket(target.family, target.socktype, target.protocol)
        except OSError as error:
            self._out_of_files = error.errno in (errno.EMFILE, errno.ENFILE)
            return _NO_SOCKET


def proxy_refusal() -> FetchError:
    return unanswered("connection_error", "The proxy refused our user name or password.", Reason.PROXY_FAILED)
