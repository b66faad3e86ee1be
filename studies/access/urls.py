from django.contrib.auth.views import LogoutView
from django.urls import path

from studies.access.views import accounts, members, passwords, studies
from studies.access.views.sign_in import SignIn

app_name = "access"
urlpatterns = [
    path("", studies.study_list, name="studies"),
    path("sign-in/", SignIn.as_view(), name="sign_in"),
    path("sign-out/", LogoutView.as_view(http_method_names=["post"]), name="sign_out"),
    path("join/<str:token>/", members.join, name="join"),
    path("account/password/", passwords.change, name="password"),
    path("forgot-password/", passwords.forgot, name="forgot"),
    path("reset-password/<str:reset_token>/", passwords.reset, name="reset"),
    path("people/", accounts.people, name="people"),
    path("people/<int:account_id>/", accounts.account, name="account"),
    path("new-study/", studies.new_study, name="new_study"),
    path("s/<slug:slug>/members/", members.members, name="members"),
    path("s/<slug:slug>/members/<int:membership_id>/role/", members.change_role, name="role"),
    path("s/<slug:slug>/members/<int:membership_id>/remove/", members.remove_member, name="remove"),
    path("s/<slug:slug>/members/<int:membership_id>/hand-over/", members.give, name="hand_over"),
    path(
        "s/<slug:slug>/members/invitations/<int:invitation_id>/revoke/",
        members.revoke_invitation,
        name="revoke",
    ),
]
