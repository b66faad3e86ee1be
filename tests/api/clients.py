from django.test import Client

from studies.api.tokens import issue


def with_token(user):
    """A script's client: it has a token, and neither a session nor a CSRF cookie."""
    headers = {"Authorization": f"Bearer {issue(user, 'Tests')}"}
    return Client(enforce_csrf_checks=True, headers=headers)


class Script:
    """Calls the API within one study, and checks each answer's status."""

    def __init__(self, user, slug="films"):
        self.client, self.root = with_token(user), f"/api/v1/studies/{slug}"

    def send(self, method, path, body=None):
        url = path if path.startswith("/api/") else self.root + path
        return getattr(self.client, method)(url, body, content_type="application/json")

    def __call__(self, method, path, body=None, status=None):
        response = self.send(method, path, body)
        assert response.status_code in ([status] if status else [200, 201, 202]), response.content
        return response.json()

    def refusal(self, method, path, body=None, status=400):
        return self(method, path, body, status)["detail"]

    def upload(self, files):
        announced = self(
            "post", "/uploads", [{"name": n, "size": len(b)} for n, b in files.items()]
        )
        for reply, content in zip(announced["files"], files.values(), strict=True):
            self("put", f"/uploads/files/{reply['id']}", content)
        return f"/uploads/{announced['batch_id']}"
