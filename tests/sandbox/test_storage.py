import pytest

from bridge.sandbox.base.wire import Request
from bridge.sandbox.cloud.storage import FakeStorage, StorageSwitches
from tests.sandbox.drivers import Assistant, refused

BUCKET = "my-project-agent-assist-artifacts-us"
URI = f"gs://{BUCKET}/a.txt"


def storage(**switches):
    return FakeStorage(lambda: 0.0, StorageSwitches(**switches))


def upload(fake, body=b"abc", bucket=BUCKET, **query):
    query = {"uploadType": "media", "name": "a.txt"} | query
    return fake.handle(
        Request("POST", f"/upload/storage/v1/b/{bucket}/o", query, {"content-type": "text/plain"}, body)
    )


def held(fake, *permissions):
    path = f"/storage/v1/b/{BUCKET}/iam/testPermissions"
    return fake.handle(Request("GET", path, repeated={"permissions": list(permissions)}))


def test_a_small_object_is_kept_whole():
    fake = storage()
    assert upload(fake, iter([b"a", b"bc"])).body["md5Hash"] == "kAFQmDzST7DWlj99KOF/cg=="
    assert (fake.objects[URI].data, fake.objects[URI].content_type) == (b"abc", "text/plain")


def test_an_upload_that_breaks_off_stores_nothing():
    def pieces():
        yield b"a"
        raise OverflowError

    fake = storage()
    with pytest.raises(OverflowError):
        upload(fake, pieces())
    assert fake.objects == {}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"uploadType": "resumable"}, "uploadType"),
        ({"name": ""}, "name"),
        ({"name": "a\nb"}, "name"),
        ({"name": "é" * 513}, "name"),
        ({"ifGenerationMatch": "none"}, "number"),
        ({"body": {"a": 1}}, "bytes"),
    ],
)
def test_a_malformed_upload_is_refused(fields, words):
    assert refused(upload(storage(), **fields), words)


def test_a_repeat_after_a_lost_reply_fails_its_precondition():
    fake = storage()
    fake.lose_next_reply("objects.insert")
    assert upload(fake, ifGenerationMatch="0").lost
    reply = upload(fake, b"other", ifGenerationMatch="0")
    assert (reply.status, reply.body["error"]["errors"][0]["reason"]) == (412, "conditionNotMet")
    assert (fake.objects[URI].data, fake.refusals) == (b"abc", [])


def test_only_the_consoles_buckets_and_added_ones_exist():
    fake = storage()
    assert upload(fake, bucket="mine").status == upload(storage(bucket="missing")).status == 404
    fake.buckets.add("mine")
    assert upload(fake, bucket="mine").status == 200


@pytest.mark.parametrize(
    ("switch", "statuses", "count"),
    [("all", [200] * 3, 2), ("create_only", [200, 403, 403], 1), ("none", [403] * 3, 0)],
)
def test_permissions_to_create_overwrite_and_read_the_bucket(switch, statuses, count):
    fake = storage(permission=switch)
    replies = [upload(fake), upload(fake), fake.handle(Request("GET", f"/storage/v1/b/{BUCKET}"))]
    assert [reply.status for reply in replies] == statuses
    assert (
        len(held(fake, "storage.objects.create", "storage.buckets.get").body.get("permissions", [])) == count
    )
    assert refused(held(fake, "storage.everything"), "permissions")


def test_an_attachment_must_be_in_storage_and_within_its_limit():
    assistant = Assistant()
    assistant.fake.storage = fake = storage()
    assert refused(assistant.ask(attachedGcsUris=[URI]), "No object")
    for name in ("a.txt", "a.zip"):
        upload(fake, iter([bytes(2**20)] * 21), name=name)
    assert refused(assistant.ask(attachedGcsUris=[URI]), "over the limit")
    assert assistant.ask(attachedGcsUris=[f"gs://{BUCKET}/a.zip"]).state == "open"
    assert fake.objects[URI].data is None
