"""Why a fetch gave no usable answer."""

from previewbot.items import Status
from previewbot.text import one_line, redact, shorten


class FetchError(Exception):
    """An expected failure, with the record's status and its one sentence."""

    def __init__(self, status: Status, sentence: str, *, passing: bool = False) -> None:
        self.status = status
        self.sentence = shorten(one_line(redact(sentence)), 400)
        self.passing = passing  # Asking again may well work.
        super().__init__(self.sentence)


def private_address(host: str, address: str) -> FetchError:
    subject = f"{host} is" if host.strip("[]") == address else f"{host} resolves to {address}, which is"
    return FetchError(
        "private_address", f"{subject} not a public address; add its range to PREVIEW_ALLOW_NETWORKS to allow it."
    )
