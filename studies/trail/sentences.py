"""Each audit event as a sentence. The trail holds numbers, so codes and addresses are looked up when it is read."""

from collections import defaultdict
from collections.abc import Sequence

from accounts import audit
from accounts.models import AuditEvent, User
from studies.models import Erasure, Participant, Sample, Site, Visit

# Beside the event's details: {number} is its record's, {account} and {person} say whom it is about, {place} where.
SENTENCES = {
    "sign-in": "Signed in.",
    "sign-in.again": "Confirmed who they are, by password or code.",
    "sign-in.link": "Made a one-time sign-in link for {account}.",
    "sign-in.refused": "A sign-in to {account} was refused.",
    "sign-out": "Signed out.",
    "session.idle": "Was signed out after being idle.",
    "password.reset": "Reset their password by mail, which revoked their tokens.",
    "account.change": "Changed their name, address or password.",
    "account.link-provider": "Linked their account to the single sign-on provider.",
    "account.reset": "Reset the account {account}, which ended its sessions and tokens.",
    "second-factor.set": "Set up a second factor or new recovery codes.",
    "second-factor.remove": "Removed a second factor.",
    "token.issue": "Made API token {number}.",
    "token.revoke": "Revoked API token {number}.",
    "access.denied": "Asked for a page that their roles do not allow, and was refused.",
    "member.add": "Gave {account} the role of {role} for {place}.",
    "member.remove": "Took the role of {role} for {place} from {account}.",
    "member.leave": "Removed {account} from the study, and revoked their tokens.",
    "invitation.add": "Invited {email} as {roles} for {place}.",
    "invitation.revoke": "Revoked the invitation of {email} for {place}.",
    "invitation.accept": "Accepted their invitation for {place}.",
    "study.create": "Created the study.",
    "study.change": "Changed the study's name, language or description.",
    "norms.upload": "Uploaded a table of norms for {measures} measures.",
    "site.add": "Added site {number}.",
    "site.change": "Changed the name or language of site {number}.",
    "site.remove": "Removed site {number}.",
    "group.add": "Added group {number}.",
    "group.change": "Renamed group {number}.",
    "group.remove": "Removed group {number}.",
    "story.add": "Added story {number}.",
    "story.change": "Changed the name or prompt of story {number}.",
    "story.remove": "Removed story {number}.",
    "participant.add": "Added {person}.",
    "participant.change": "Changed the details of {person}.",
    "participant.merge": "Merged participant {code} into {person}.",
    "name.merge": "Merged or renamed two spellings of a {kind}.",
    "visit.order": "Changed the order of the study's visits.",
    "covariate.change": "Renamed covariate {number}.",
    "covariate.remove": "Removed covariate {number} and its values.",
    "doubt.dismiss": "Marked doubts ({doubts}) as being in order.",
    "participant.read": "Saw the id and names of {person}.",
    "participant.list": "Saw a list with the ids of their sites' participants.",
    "participant.erase": "Erased {person}, with certificate {certificate}.",
    "visit.add": "Added a visit of {person}.",
    "visit.change": "Changed a visit of {person}.",
    "sample.add": "Added sample {number} of {person}.",
    "sample.change": "Changed sample {number} of {person}.",
    "sample.delete": "Deleted sample {number} of {person}.",
    "sample.approve": "Approved the redaction of sample {number} of {person}.",
    "original.read": "Read the original text of sample {number} of {person}.",
    "recording.play": "Played the recording of sample {number} of {person}.",
    "recording.view": "Saw the acoustic analysis of sample {number} of {person}.",
    "transcript.start": "Had the recording of sample {number} of {person} transcribed.",
    "transcript.align": "Had sample {number} of {person} aligned with its recording.",
    "transcript.participant": "Said who the participant is in sample {number} of {person}.",
    "transcript.correct": "Corrected the transcript of sample {number} of {person}.",
    "transcript.check": "Marked the transcript of sample {number} of {person} as checked.",
    "transcript.uncheck": "Marked the transcript of sample {number} of {person} as not checked.",
    "redaction.accept": "Had words replaced in sample {number} of {person}.",
    "redaction.reject": "Kept words unredacted in sample {number} of {person}.",
    "redaction.list": "Added entries ({entries}) to the {list}-redact list.",
    "redaction.unlist": "Removed an entry from the redaction lists.",
    "redaction.lists.read": "Read the redaction lists.",
    "consent.given": "Recorded that {person} gave consent to {purposes}.",
    "consent.refused": "Recorded that {person} refused consent to {purposes}.",
    "consent.withdrawn": "Recorded that {person} withdrew consent to {purposes}.",
    "consent-form.add": "Added version {version} of a consent form.",
    "import.start": "Uploaded the files of import {number}.",
    "import.confirm": "Confirmed the preview of import {number}.",
    "import.cancel": "Cancelled import {number}.",
    "import.publish": "Finished import {number}. New samples: {samples}.",
    "import.undo": "Undid import {number}.",
    "export": "Exported “{kind}”. Participants in it: {participants}.",
    "export.fields": "Changed which fields may leave in {audience}. They are now: {fields}.",
    "export.override": "Chose not to coarsen export {number}, although rare combinations may single people out.",
    "bundle.import": "Made this study from a bundle. Participants in it: {participants}.",
    "holdout.seal": "Sealed participants ({participants}) as a holdout.",
    "holdout.open": "Opened the sealed holdout, with the settings of run {run}.",
    "holdout.undo": "Undid the seal of a holdout that had not been opened. Participants in it: {participants}.",
    "run.rename": "Renamed run {number}.",
    "run.archive": "Archived run {number}.",
    "run.unarchive": "Took run {number} out of the archive.",
    "run.start": "Started run {number}.",
    "run.cancel": "Cancelled run {number}.",
    "run.share": "Shared run {number} with all members.",
    "run.unshare": "Stopped sharing run {number}.",
    "run.check": "Started the {check} check of run {number}.",
    "run.lock": "Locked run {number}.",
    "run.predict": "Scored new people with run {number}.",
    "run.report": "Downloaded the report of run {number}.",
    "run.comment": "Commented on a run.",
    "features.upload": "Uploaded rows to table {number} of features. Added: {added}; replaced: {replaced}.",
    "features.remove": "Removed table {number} of features.",
    "model.write": "Had the model file of run {number} written.",
    "protocol.write": "Wrote a protocol for other sites.",
    "protocol.receive": "Took in model or protocol {number} from another installation.",
    "protocol.run": "Applied model or protocol {number} to the study's participants.",
    "pool.add": "Added sites' summaries ({summaries}) to pool {number}.",
    "pool.remove": "Removed a site's summary from pool {number}.",
    "audit.export": "Exported the audit trail.",
    "audit.verify": "Checked the audit trail for tampering. Intact: {intact}.",
    "backup": "Wrote a backup.",
    "restore": "Restored the installation from a backup.",
    "restore.confirm": "Confirmed that every withdrawal and erasure since {since} is recorded.",
    "key.share": "Was shown the key for workers on other machines. Newly made: {new}.",
    "ledger.replay": "Applied withdrawals and erasures ({entries}) that the database lacked.",
    "key.rotate": "Made data key {key}, and encrypted the stored data with it.",
    "key.forget-old": "Destroyed the old data keys.",
}


def who(event: AuditEvent) -> str:
    return "unknown" if event.action == audit.REFUSED else audit.actor_name(event.user)


def describe(events: Sequence[AuditEvent]) -> list[str]:
    people = _people(events)
    users = User.objects.in_bulk({event.record_id for event in events if event.record_type == "user"})
    sites = Site.objects.in_bulk({_site_of(event) for event in events} - {None})
    described = []
    for event in events:
        # Events of earlier releases may lack a detail.
        words = defaultdict(lambda: "someone", {name: _spelled(value) for name, value in event.detail.items()})
        account, site = users.get(event.record_id or 0), _site_of(event)
        words["number"] = str(event.record_id)
        words["account"] = account.email if account else "an unknown account"
        words["person"] = people.get(event.pk, "a participant who is no longer in the study")
        words["place"] = "all sites" if site is None else str(sites.get(site, f"site {site}"))
        described.append(SENTENCES[event.action].format_map(words))
    return described


def _site_of(event: AuditEvent) -> int | None:
    return event.site_id or event.detail.get("site")


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    return str(value)


def _people(events: Sequence[AuditEvent]) -> dict[int, str]:
    """By event, the participant that it is about."""
    numbers = defaultdict(list)
    for event in events:
        numbers[event.record_type].append(event.record_id)
    owners: dict[tuple[str, int | None], int | None] = {("participant", pk): pk for pk in numbers["participant"]}
    for kind, model in (("sample", Sample), ("visit", Visit)):
        rows = model.objects.filter(pk__in=numbers[kind]).values_list("pk", "participant")
        owners |= {(kind, pk): participant for pk, participant in rows}
    about = {e.pk: e.detail.get("participant") or owners.get((e.record_type, e.record_id)) for e in events}
    codes = dict(Participant.objects.filter(pk__in=filter(None, about.values())).values_list("pk", "code"))
    people = {event: f"participant {codes[pk]}" for event, pk in about.items() if pk in codes}
    erasures = Erasure.objects.filter(study__in={event.study_id for event in events})
    for code, erased_events in erasures.values_list("code", "events"):
        people |= dict.fromkeys(erased_events, f"participant {code} (erased)")
    return people
