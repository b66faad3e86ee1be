from typing import Any

from django.contrib.auth.views import LoginView

from studies.access.forms import SignInForm
from studies.access.models import User


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "access/sign_in.html"
    http_method_names = ["get", "head", "post"]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(lab_is_new=not User.objects.exists(), **kwargs)
