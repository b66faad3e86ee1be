def test_a_copy_of_the_demo_is_restored_withdrawn_from_and_deleted(demo_lab, page):
    lab = demo_lab
    lab.sign_in(page)
    page.goto(f"{lab.url}/s/demo/custody/")
    page.get_by_role("button", name="Prepare the archive").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    lab.valab("import_study", download.value.path(), "--study", "copy")

    page.goto(f"{lab.url}/s/copy/custody/")
    page.get_by_label("Participant", exact=True).select_option(label="P03")
    page.get_by_role("button", name="See what will go").click()
    page.get_by_text("The same recordings are also in").wait_for()
    page.get_by_label("To confirm").fill("P03")
    page.get_by_role("button", name="Erase P03 for good").click()
    page.get_by_role("button", name="Rerun").click()
    page.get_by_text("Queued again").wait_for()

    page.goto(f"{lab.url}/s/copy/custody/delete/")
    page.get_by_label("To confirm").fill("Demo study")
    page.get_by_role("button", name="Delete the study for good").click()
    page.get_by_text("have been deleted").wait_for()
    assert "all whole" in lab.valab("verify")
