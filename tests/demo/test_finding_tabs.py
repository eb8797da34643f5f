import re

from playwright.sync_api import expect

from core.paths import SAMPLE_PHOTOS


def search(page, query):
    box = page.get_by_placeholder("a dog on a beach")
    box.fill(query)
    box.press("Enter")


def expect_first(page, tab, name):
    expect(page.locator(f"#{tab}-results img").first).to_have_attribute("alt", f"Photos like {name}.jpg")


def test_search_similar_and_the_hand_overs(visit, app):
    page = visit(app.url, "Search")
    page.get_by_role("button", name="sail + boat").click()  # even before indexing has finished
    expect_first(page, "search", "sailboat")
    expect(page.locator("#search-note")).to_contain_text('"sail" + "boat"')
    expect(page.locator("#search-results img").first).not_to_have_js_property("naturalWidth", 0)
    search(page, "<b>spaghetti</b>")
    expect(page.locator("#search-note")).to_contain_text(
        'Nothing matches well; these are the closest. Understood as "<b>'
    )
    search(page, "dog +")
    expect(page.locator("#search-note")).to_contain_text("A word is missing")
    search(page, "a german shepherd")
    expect_first(page, "search", "dog")

    page.get_by_role("button", name="Photos like dog.jpg").click()
    expect_first(page, "similar", "two_white_dogs")
    expect(page.locator("#similar-tags")).to_contain_text("shepherd")
    page.locator("#similar-results img").first.click()
    expect(page.locator("#similar-photo b")).to_have_text("two_white_dogs.jpg")
    page.get_by_label("Add or subtract words").fill("snow - dog")
    page.keyboard.press("Enter")
    expect_first(page, "similar", "polar_bear")
    page.locator("#similar-results").get_by_role("button", name="Stylize toucan.jpg").click()
    expect(page.locator("#stylize-files b")).to_have_text("toucan.jpg")
    with page.expect_download() as started:
        expect(page.locator("#stylize-result .viewer")).to_have_class("viewer")
        page.get_by_role("button", name="Download JPEG").click()
    assert started.value.suggested_filename == "toucan-starry-night.jpg"

    page.get_by_role("tab", name="Search").click()
    page.locator("#search-results").get_by_role("button", name="Train on sailboat.jpg").click()
    expect(page.locator("#train-painting b")).to_have_text("sailboat.jpg")
    page.get_by_role("tab", name="Search").click()
    page.get_by_role("button", name="Use these as training photos").click()
    expect(page.locator("#train-photos b")).to_have_text("6 files")


def test_library_chooses_a_folder_and_lists_what_was_skipped(visit, app, photos, tmp_path, copy_samples):
    page = visit(app.url, "Library")
    expect(page.get_by_label("1 file skipped")).to_have_value(re.compile("^<img src=x.*not a picture"))
    for folder, says in (
        (tmp_path / "nowhere", "no folder"),
        (copy_samples(tmp_path / "one", "owl"), "1 photo indexed"),
        (photos, "6 photos indexed"),
    ):
        page.get_by_placeholder("or nothing for the sample").fill(f'"{folder}"')
        page.get_by_role("button", name="Index this folder").click()
        expect(page.locator("#library-note")).to_contain_text(says)


def test_devise_searches_explores_words_and_trains(visit, app, tmp_path, copy_samples):
    page = visit(app.url, "Search")

    def choose(model):
        page.get_by_label("Model").click()
        page.get_by_role("option", name=model, exact=True).click()

    choose("DeViSE")
    expect(page.locator("#search-progress")).to_contain_text("ConSE")
    search(page, "toucan")
    expect_first(page, "search", "toucan")
    page.get_by_role("button", name="Word explorer").click()
    expect(page.locator("#nearest-words")).to_contain_text("Nearest words")
    page.get_by_role("button", name="How close").click()
    expect(page.locator("#word-closeness")).to_contain_text("Closeness 0.")
    search(page, "tucann")
    expect(page.locator("#search-note")).to_contain_text("did you mean")

    copy_samples(tmp_path / "pets/violin", "dog", "two_white_dogs")
    copy_samples(tmp_path / "pets/boat", "sailboat", "tugboat")
    page.get_by_role("tab", name="Library").click()
    page.get_by_role("button", name="Teach DeViSE").click()
    page.get_by_label("Labelled folder").fill(str(tmp_path / "pets"))
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#devise-note")).to_contain_text("Saved as")
    page.get_by_role("tab", name="Search").click()
    choose("DeViSE, trained on pets")
    expect(page.locator("#search-progress")).to_contain_text("trained on pets")
    choose("SigLIP")
    expect(page.locator("#search-progress")).to_contain_text("SigLIP")
    page.get_by_role("tab", name="Similar").click()
    page.locator("#similar-photo input").set_input_files(SAMPLE_PHOTOS / "scarlet_macaw.jpg")
    expect_first(page, "similar", "toucan")
