import io
import random

import numpy as np
import pytest

from accounts import cipher
from accounts.fields import EncryptedField
from accounts.models import User
from accounts.sign_in import links
from loquela.errors import UserError
from studies.storage import encrypted_files


def test_a_sign_in_link_works_once(client, db):
    path = links.issue(links.first_account())
    assert client.get(path).url == "/"
    assert client.get("/").status_code == 200
    client.logout()
    assert client.get(path).status_code == 410
    assert client.get("/").url == "/accounts/login/?next=/"


def test_the_first_account_has_no_password_until_its_owner_sets_one(client, db):
    owner = links.first_account()
    assert not owner.has_usable_password()
    client.get(links.issue(owner))
    client.post("/accounts/", {"email": "Lead@Example.org", "new_password": "correct horse battery"})
    client.logout()
    assert client.post("/accounts/login/", {"login": "lead@example.org", "password": "wrong"}).status_code == 200
    assert (
        client.post("/accounts/login/", {"login": "lead@example.org", "password": "correct horse battery"}).url == "/"
    )


def test_a_member_cannot_take_another_address(client, db):
    links.first_account()
    client.get(links.issue(User.objects.for_email("b@example.org")[0]))
    client.post("/accounts/", {"email": "chief@example.org", "new_password": "correct horse battery"})
    assert not User.objects.filter(email="chief@example.org").exists()


def test_an_encrypted_field_round_trips_plain_values():
    field = EncryptedField()
    stored = field.get_prep_value({"name": "Zoë", 3: [1.5, None], "array": np.arange(3)})
    loaded = field.from_db_value(stored)
    assert "Zoë".encode() not in stored
    assert (loaded["name"], loaded[3], loaded["array"].tolist()) == ("Zoë", [1.5, None], [0, 1, 2])


def test_any_part_of_an_encrypted_file_can_be_read_and_chunks_cannot_be_swapped():
    plain, size = random.Random(0).randbytes(600_000), encrypted_files.CHUNK + cipher.OVERHEAD
    stored = encrypted_files.Encrypting(io.BytesIO(plain), "a").read()
    file = io.BufferedReader(encrypted_files.Decrypting(io.BytesIO(stored), "a", len(plain)))
    file.seek(262_000)
    assert file.read(1000) == plain[262_000:263_000]
    file.seek(-5, io.SEEK_END)
    assert file.read() == plain[-5:]
    with pytest.raises(UserError):
        encrypted_files.Decrypting(io.BytesIO(stored[size:]), "a", len(plain)).read(1)


@pytest.mark.parametrize(
    "array",
    [np.empty((0, 3), np.float32), np.array(7), np.arange(6.0).reshape(2, 3).T, np.array(["a", "Zoë"]), np.eye(3)[::2]],
)
def test_an_encrypted_array_comes_back_whole_and_can_be_changed(array):
    field = EncryptedField()
    loaded = field.from_db_value(field.get_prep_value(array))
    np.testing.assert_array_equal(loaded, array, strict=True)
    assert loaded.flags.writeable
