from studies.access import invitations
from studies.access.models import Membership, Role
from studies.access.passwords import reset_path
from tests.cast import make_user
from tests.routes import ADMIN, ANYONE, OWNER, SIGNED_IN, VIEWER

ROUTES = {
    "access:studies": {"GET": SIGNED_IN},
    "access:sign_in": {"GET": ANYONE, "POST": ANYONE},
    "access:sign_out": {"POST": SIGNED_IN},
    "access:join": {"GET": ANYONE, "POST": ANYONE},
    "access:password": {"GET": SIGNED_IN, "POST": SIGNED_IN},
    "access:forgot": {"GET": ANYONE, "POST": ANYONE},
    "access:reset": {"GET": ANYONE, "POST": ANYONE},
    "access:people": {"GET": SIGNED_IN},
    "access:account": {"GET": ADMIN, "POST": ADMIN},
    "access:new_study": {"GET": SIGNED_IN, "POST": SIGNED_IN},
    "access:members": {"GET": VIEWER, "POST": OWNER},
    "access:role": {"POST": OWNER},
    "access:remove": {"POST": OWNER},
    "access:hand_over": {"POST": OWNER},
    "access:revoke": {"POST": OWNER},
}


def token(study):
    return invitations.invite(study, study.memberships.first().user, Role.VIEWER).split("/")[2]


def invitation_id(study):
    token(study)
    return study.invitations.last().pk


def membership_id(study):
    user = make_user(f"member-of-{study.slug}")
    return Membership.objects.create(study=study, user=user, role=Role.VIEWER).pk


def account_id(study):
    return Membership.objects.get(pk=membership_id(study)).user_id


EXAMPLES = {
    "account_id": account_id,
    "reset_token": lambda study: reset_path(make_user("forgetful")).split("/")[2],
    "slug": lambda study: study.slug,
    "token": token,
    "invitation_id": invitation_id,
    "membership_id": membership_id,
}
