"""A client for the API of one diff node."""


class Diff:
    def __init__(self, server, session, **options):
        self.api, self.session = server.api, session
        self.node = self.api.post("/api/diffs", json={"session": session, **options}).raise_for_status().json()
        self.url = f"/api/diffs/{self.node['id']}"

    def read(self, **params):
        return self.api.get(self.url, params=params).raise_for_status().json()["diff"]

    def files(self):
        return {file["path"]: file for file in self.read()["files"]}

    def summary(self):
        return {path: (f["status"], f["kind"], f["added"], f["removed"]) for path, f in self.files().items()}

    def ask_for(self, path):
        return self.api.get(f"{self.url}/file", params={"path": path})

    def patch(self, path):
        """Returns the file's patch lines, and its notes as one string."""
        patch = self.ask_for(path).raise_for_status().json()
        return [line for hunk in patch["hunks"] for line in hunk["lines"]], " ".join(patch["notes"])

    def compare_with(self, against):
        self.api.patch(self.url, json={"against": against}).raise_for_status()

    def try_comment(self, path, start, text="Why?", **more):
        return self.api.post(f"{self.url}/comments", json={"path": path, "start": start, "text": text, **more})

    def comment(self, *args, **more):
        return self.try_comment(*args, **more).raise_for_status().json()

    def places(self):
        """Maps each comment's text to its path and first line. The line is None if the comment is outdated."""
        return {c["text"]: (c["path"], None if c["outdated"] else c["start"]) for c in self.read()["comments"]}

    def send(self, **body):
        return self.api.post(f"{self.url}/send", json=body)


def numbered(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(1, count + 1))
