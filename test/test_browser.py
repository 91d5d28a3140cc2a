def test_the_browser_notices_errors_and_dialogs(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_text("<script>console.error('logged'); alert('shown'); missing()</script>")
    browser.open(path).wait_for_timeout(50)
    assert browser.faults == ["logged", "a dialog: shown", "missing is not defined"]
    browser.faults.clear()
