"""A folder is one folder, however it is spelt."""

import os

from termyard.launch.folders import find_folder, real_path


def test_one_folder_is_one_project(server):
    (shop := server.home / "Shop/src").mkdir(parents=True)
    (server.home / "link").symlink_to(shop.parent)
    project, other = (server.api.post("/api/projects", json={"folder": each}).json() for each in ("~/link", "~/bin"))

    for spelling in ("~/link", str(shop.parent), "~/Shop/", "Shop", "~/shop", "~/Shop/src/.."):
        added = server.api.post("/api/projects", json={"folder": spelling})
        changed = server.api.patch(f"/api/projects/{other['id']}", json={"folder": spelling})
        assert {each.json()["error"]["message"] for each in (added, changed)} == {
            "That folder is already the project “link”."
        }
    assert [server.open("shell", cwd=cwd)["project"] for cwd in ("~/Shop/src", "~/link/src")] == [project["id"]] * 2
    server.api.patch(f"/api/projects/{project['id']}", json={"folder": "~/Shop"}).raise_for_status()


def test_a_path_gets_the_letter_case_that_the_disk_has(tmp_path, monkeypatch):
    for name in ("Code/Café", "twins/a", "twins/A"):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    # As on a disk that ignores case, every spelling is found.
    monkeypatch.setattr(os.path, "lexists", lambda _: True)
    assert real_path(tmp_path / "code/CAFÉ/new") == tmp_path.resolve() / "Code/Café/new"
    assert find_folder(f"{tmp_path}/code/cafe\u0301") == tmp_path / "Code/Café"
    assert real_path(tmp_path / "twins/a").name == "a"
