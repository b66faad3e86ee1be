"""The record of who changed or took out what."""

from studies.access.models import AuditEntry, Study, User


def record(
    study: Study,
    actor: User | None,
    action: str,
    detail: str = "",
    participant_id: int | None = None,
) -> None:
    """Pass `participant_id` whenever `detail` names a participant or one of their files."""
    AuditEntry.objects.create(
        study=study, actor=actor, action=action, detail=detail, participant_key=participant_id
    )
