import re
import zipfile

import numpy as np
from PIL import ExifTags, Image
from playwright.sync_api import expect

from benchmarks.harness import write_panning_clip
from core.images import Picture, read_picture, read_pixels, resize, write_picture
from core.paths import PAINTINGS
from core.style import Shelf, load_style
from core.video import open_clip


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label, exact=True).click()
    return started.value.path().rename(started.value.path().with_name(started.value.suggested_filename))


def upload(page, zone, *paths):
    page.locator(f"#{zone} input[type=file]").set_input_files(paths)


def repainted(page, action):
    picture = page.locator("#stylize-result .after")
    before = picture.get_attribute("src")
    action()
    expect(picture).not_to_have_attribute("src", before)


def test_stylize_paints_an_upload_and_gives_it_back_whole(visit, app, tmp_path, photo, psnr):
    page = visit(app.url)
    expect(page.locator("#stylize-note")).to_contain_text("Painted in")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(photo)).convert("RGBA").save(source := tmp_path / "<b>me.png", exif=exif)
    repainted(page, lambda: upload(page, "stylize-files", source))
    repainted(page, page.locator("#stylize-styles").get_by_text("Great Wave").click)
    assert psnr(read_picture(download(page, "Download PNG")).pixels, load_style("great-wave")(photo)) > 45

    page.get_by_role("button", name="Show in every style").click()
    expect(page.locator("#stylize-sheet figure").nth(len(Shelf().paths()) - 1)).to_be_visible()
    repainted(page, page.locator("#stylize-sheet").get_by_role("button", name="Kandinsky").click)
    page.get_by_role("button", name="Strength, brush").click()
    repainted(page, page.get_by_label("Keep the photo's colours").check)
    assert psnr(read_pixels(download(page, "Download PNG")), load_style("kandinsky")(photo, keep_colors=True)) > 45

    (tmp_path / "notes.jpg").write_text("no picture")
    upload(page, "stylize-files", tmp_path / "notes.jpg")
    expect(page.locator("#stylize-files [role=alert]")).to_contain_text("notes.jpg: it is not a picture")


def test_several_uploads_give_a_zip_and_a_clip_plays(visit, app, tmp_path, photo):
    page = visit(app.url)
    for name in ("a.jpg", "a.png"):
        write_picture(Picture(photo), tmp_path / name)
    upload(page, "stylize-files", tmp_path / "a.jpg", tmp_path / "a.png")
    page.get_by_role("button", name="Paint all 2 into a zip").click()
    assert zipfile.ZipFile(download(page, "Download ZIP")).namelist() == ["a.jpg", "a.png"]

    upload(page, "stylize-files", write_panning_clip(tmp_path / "clip.mkv", 4, "libx264"))
    page.get_by_role("button", name="Paint every frame").click()
    expect(page.locator("#stylize-result video")).to_have_js_property("videoWidth", 640)
    with open_clip(download(page, "Download MP4")) as clip:
        assert len(list(clip.pictures())) == 4


def test_live_paints_switches_style_and_saves(visit, app):
    page = visit(app.url, "Live")
    page.get_by_label("Resolution").select_option("320")
    page.get_by_role("button", name="Start camera").click()
    expect(page.locator("#live .size b")).to_have_text("320 \u00d7 240")
    for meter in ("fps", "inference", "roundTrip"):
        expect(page.locator(f"#live .{meter} b")).to_have_text(re.compile(r"^\d+$"))
    night = read_pixels(download(page, "Snapshot"))
    assert night.shape == (240, 320, 3) and night[..., 2].mean() > night[..., 0].mean()
    page.locator("#live-styles").get_by_text("Kandinsky").click()
    page.wait_for_function(  # Kandinsky's canvas is warm where the night is blue
        """() => document.querySelector('.painted').getContext('2d').getImageData(0, 0, 320, 240).data
            .reduce((sum, value, n) => sum + value * [1, 0, -1, 0][n % 4], 0) > 0""",
        polling=300,
    )
    page.get_by_role("button", name="Record a clip").click()
    page.wait_for_timeout(1500)
    with open_clip(download(page, "Stop and save the clip")) as clip:
        assert next(clip.pictures()).shape == (240, 320, 3)
    page.get_by_role("tab", name="Stylize").click()
    expect(page.locator("#live [name=power]")).to_have_text("Start camera")


def test_live_shows_the_camera_in_its_colours_at_full_size(visit, app, tmp_path, psnr):
    page = visit(app.url, "Live")
    page.get_by_label("Resolution").select_option("640")
    page.evaluate("impasto.setLive({style: 'starry-night', strength: 0})")
    page.get_by_role("button", name="Start camera").click()
    expect(page.locator("#live .size b")).to_have_text("640 \u00d7 480")
    shown = resize(read_pixels(download(page, "Snapshot")), 160, 120)
    with open_clip(write_panning_clip(tmp_path / "camera.y4m", 20)) as camera:
        assert max(psnr(shown, resize(frame, 160, 120)[:, ::-1]) for frame in camera.pictures()) > 32


def test_a_slow_stream_lowers_its_resolution_and_a_fast_one_raises_it(visit, app):
    script = """([fps, work]) => {
        const pace = Object.assign(new impasto.Pace(), {width: 480, settled: 3});
        pace.history = [0, 1].map(() => ({fps, work, cameraFps: 30}));
        pace.adapt(640);
        return pace.width;
    }"""
    page = visit(app.url)
    assert [page.evaluate(script, case) for case in ([10, 95], [30, 25], [30, 10])] == [288, 480, 560]


def test_a_refused_camera_says_what_to_do(visit, app):
    page = visit(app.url, "Live", permissions=[])
    page.get_by_role("button", name="Start camera").click()
    expect(page.locator("#live [role=alert]")).to_contain_text("then start again")


def test_train_survives_a_reload_and_its_style_paints(visit, app):
    page = visit(app.url, "Train")
    page.get_by_role("button", name="Learn this style").click()
    expect(page.locator("#train-note")).to_contain_text("Choose a painting first")
    upload(page, "train-painting", PAINTINGS / "cassatt_summertime.jpg")
    expect(page.locator("#train-painting b")).to_have_text("cassatt_summertime.jpg")
    page.get_by_label("Name", exact=True).fill("<i>Pond</i>")
    page.get_by_role("button", name="Learn this style").click()
    expect(page.locator("#train-preview .after")).to_be_visible()
    page.reload()
    expect(page.locator("#stylize-note")).to_contain_text("Painted in")
    page.get_by_role("tab", name="Train").click()
    expect(page.locator("#train-note")).to_contain_text("left")
    expect(page.locator("#train-chart polyline")).to_be_attached()
    page.get_by_role("button", name="Stop and keep").click()
    page.get_by_role("tab", name="Stylize").click()
    repainted(page, page.locator("#stylize-styles").get_by_text("<i>Pond</i>").click)

    page.get_by_role("tab", name="Train").click()
    expect(page.locator("#train-note")).to_contain_text("Saved as")
    page.get_by_role("button", name="Manage styles").click()
    page.locator("#manage-styles").get_by_text("<i>Pond</i>").click()
    page.get_by_label("New name").fill("Lake")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator("#manage-styles input[value=lake]")).to_be_checked()
    saved = download(page, "Download")
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#stylize-styles input[value=lake]")).to_have_count(0)
    expect(page.locator("#stylize-styles input[value=starry-night]")).to_be_checked()
    upload(page, "import-style", saved)
    page.get_by_role("tab", name="Live").click()
    expect(page.locator("#live-styles").get_by_text("Lake")).to_be_visible()
