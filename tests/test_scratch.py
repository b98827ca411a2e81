import pytest

from previewbot.errors import RunError
from previewbot.scratch import Scratch


def test_a_full_temporary_folder_is_one_sentence():
    scratch = Scratch("the numbers", "PRAGMA max_page_count = 5; CREATE TABLE numbers (bytes)")
    sentence = "Cannot keep the numbers in the temporary folder: database or disk is full; make room"
    with pytest.raises(RunError, match=sentence), scratch.use() as connection:
        connection.execute("INSERT INTO numbers VALUES (zeroblob(100000))")
