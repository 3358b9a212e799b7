from axe_playwright_python.sync_playwright import Axe


def violations(page):
    """What axe finds wrong with a page."""
    found = Axe().run(page).response["violations"]
    return [(violation["id"], [node["html"] for node in violation["nodes"]]) for violation in found]
