"""The private and the hosted mode, over real HTTP."""

import json
import subprocess
import time
from contextlib import ExitStack
from fractions import Fraction
from urllib.parse import urlsplit

import cv2
import httpx
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from benchmarks.client import Client
from benchmarks.harness import IMPASTO, free_port, running_app, write_panning_clip
from core.images import read_pixels, to_jpeg
from core.paths import SAMPLE_PHOTOS
from core.style import Shelf

PHOTO = SAMPLE_PHOTOS / "cat.jpg"
LOGIN = ("ada", "s3:cret")
NGINX = """daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}
http {{ access_log off; client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {folder}/cert; ssl_certificate_key {folder}/key;
    location /studio/ {{
      proxy_pass {app}; proxy_http_version 1.1; proxy_buffering off;
      proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";
      proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Host $http_host;
      proxy_set_header X-Forwarded-Proto $scheme; }} }} }}"""


@pytest.fixture(scope="module")
def hosted(tmp_path_factory, photos):
    options = "--photos", str(photos), "--auth", ":".join(LOGIN), "--host", "127.0.0.1", "--root-path", "/studio"
    with running_app(tmp_path_factory.mktemp("hosted"), *options, env={"SPACE_ID": "someone/impasto"}) as server:
        yield server


def test_foreign_hosts_and_origins_are_refused(app):
    client = Client(app.url)
    token = client.upload("a.jpg", PHOTO.read_bytes()).json()["token"]
    for path in ("", "config", f"impasto/thumbnail/{token}"):
        assert client.http.get(path).status_code == 200
        for headers in (
            {"Host": "evil.example"},
            {"Origin": "https://evil.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert client.http.get(path, headers=headers).status_code == 403
    with pytest.raises(InvalidStatus), client.live(Origin="https://evil.example"):
        pass


def test_no_file_is_served_by_path_and_no_original_at_all(app, photos):
    client = Client(app.url)
    token = client.upload("../../a.jpg", PHOTO.read_bytes()).json()["token"]
    for path in (f"gradio_api/file={photos}/dog.jpg", f"impasto/file/{token}", "impasto/thumbnail/..%2Fdog.jpg"):
        assert client.http.get(path).status_code == 404
    assert "no longer here" in client.stylize({"token": str(photos / "dog.jpg")})[0]["text"]
    assert "no style named" in client.stylize({"token": token}, str(Shelf().find("kandinsky")))[0]["text"]


def test_the_server_listens_and_connects_on_loopback_only(app):
    connections = psutil.Process(app.process.pid).net_connections()
    assert connections and {end.ip for each in connections for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}


def test_late_frames_are_dropped_not_queued(app, photo):
    with Client(app.url).live() as socket:
        socket.recv()
        for number in range(30):
            socket.send(number.to_bytes(4) + to_jpeg(photo))
        answers = {answer[3]: answer[12:] for answer in (socket.recv() for _ in range(30))}
        assert read_pixels(answers[29]).shape == photo.shape and sum(map(bool, answers.values())) < 15
        socket.send(b"0000junk")
        assert "not a picture" in json.loads(socket.recv())["error"]


def test_a_cameras_own_bytes_are_painted_and_mirrored(app, photo, psnr):
    planes = cv2.cvtColor(photo, cv2.COLOR_RGB2YUV_I420).tobytes()
    with Client(app.url).live() as socket:
        socket.recv()
        socket.send(json.dumps({"style": "starry-night", "strength": 0, "mirror": True}))
        socket.send(b"0000I420" + photo.shape[1].to_bytes(2) + planes)
        assert psnr(read_pixels(socket.recv()[12:]), photo[:, ::-1]) > 26
        socket.send(b"0001I420" + photo.shape[1].to_bytes(2) + planes[:-1])
        assert "damaged" in json.loads(socket.recv())["error"]


def test_a_port_in_use_is_one_sentence(app):
    result = subprocess.run(
        [*IMPASTO, "serve", "--no-browser", "--port", str(urlsplit(app.url).port)], capture_output=True, text=True
    )
    assert result.returncode == 1 and "is in use" in result.stderr and result.stderr.count("\n") == 1


def test_uploads_are_removed_when_the_server_stops(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    with running_app(tmp_path / "home", env={"TMPDIR": str(scratch)}) as server:
        Client(server.url).upload("mine.jpg", PHOTO.read_bytes())
        assert list(scratch.rglob("mine.jpg"))
    assert not list(scratch.glob("impasto*"))


def test_the_login_covers_every_route(hosted):
    client = Client(hosted.url, LOGIN)
    token = client.upload("a.jpg", PHOTO.read_bytes()).json()["token"]
    for path in ("", "config", "gradio_api/info", f"impasto/thumbnail/{token}"):
        assert httpx.get(hosted.url + path, auth=("ada", "wrong")).status_code == 401
    assert httpx.post(hosted.url + "impasto/upload").status_code == 401
    client.http.cookies.delete("impasto_login")
    with pytest.raises(InvalidStatus), client.live():
        pass


def test_visitors_never_see_each_others_things(hosted):
    mine, theirs = Client(hosted.url, LOGIN), Client(hosted.url, LOGIN)
    photo = mine.upload("a.jpg", PHOTO.read_bytes()).json()
    result = next(output["after"] for output in mine.stylize(photo) if "after" in output)
    for path in (f"impasto/thumbnail/{photo['token']}", f"impasto/file/{result['token']}"):
        assert (mine.http.get(path).status_code, theirs.http.get(path).status_code) == (200, 404)
    mine.call("manage_note_import_style", [mine.upload("s.safetensors", Shelf().find("kandinsky").read_bytes()).json()])
    assert "Painted" in mine.stylize(photo, "kandinsky-2")[0]["text"]
    assert (
        "no style named" in theirs.stylize(theirs.upload("a.jpg", PHOTO.read_bytes()).json(), "kandinsky-2")[0]["text"]
    )


def test_visitors_cannot_name_paths_or_hub_ids(hosted, photos):
    client = Client(hosted.url, LOGIN)
    painting = client.upload("a.jpg", PHOTO.read_bytes()).json()
    for answer in (
        client.call("choose_folder", str(photos)),
        client.call("search", f"{photos}/dog.jpg + snow"),
        client.call("similar", [painting], "dog.jpg"),
        client.call("train_devise", str(photos), "facebook/fasttext-en-vectors", 1, 0.001, 0),
        client.train(painting, 1, str(photos)),
    ):
        assert "on this server can't" in answer[0]["text"]


def test_limits_are_stated(hosted, tmp_path):
    client = Client(hosted.url, LOGIN)
    Image.new("1", (8000, 7000)).save(tmp_path / "huge.png")
    Image.new("RGB", (2000, 1500)).save(tmp_path / "large.jpg")
    for name in ("huge.png", "huge.pth"):
        assert "50 megapixels" in client.upload(name, (tmp_path / "huge.png").read_bytes()).text
    assert "50 MB" in client.upload("big.jpg", bytes(50_000_001)).text
    large = client.upload("large.jpg", (tmp_path / "large.jpg").read_bytes()).json()
    assert "over the limit" in client.stylize(large, brush="finest")[0]["text"]
    assert "5 minutes" in client.train(large, 6)[0]["text"]
    clip = write_panning_clip(tmp_path / "long.mp4", 2, "libx264", rate=Fraction(1, 15))
    assert "20 seconds" in client.upload("long.mp4", clip.read_bytes()).text
    with ExitStack() as streams:
        greetings = [json.loads(streams.enter_context(client.live()).recv()) for _ in range(4)]
    assert ["error" in greeting for greeting in greetings] == [False, False, False, True]


def test_the_app_works_behind_https_and_a_path_prefix(hosted, nginx, visit, tmp_path):
    port = free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "conf").write_text(NGINX.format(folder=tmp_path, port=port, app=hosted.url))
    with subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "conf"]) as proxy:
        try:
            while not (tmp_path / "pid").exists():
                assert proxy.poll() is None
                time.sleep(0.05)
            login = dict(zip(("username", "password"), LOGIN, strict=True))
            page = visit(f"https://127.0.0.1:{port}/studio/", ignore_https_errors=True, http_credentials=login)
            expect(page.locator("#stylize-result .after")).to_have_js_property("naturalWidth", 512)
            page.get_by_role("tab", name="Live").click()
            page.get_by_role("button", name="Start camera").click()
            expect(page.locator("#live .size b")).to_contain_text("\u00d7")
            page.close()
        finally:
            proxy.terminate()
