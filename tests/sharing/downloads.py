"""Using a chart's or a table's menu in a browser."""


def download(page, title, label):
    page.get_by_label(f"Download {title}", exact=True).click()
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.suggested_filename, started.value.path().read_bytes()
