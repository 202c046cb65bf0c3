"""Who may open each page and API route. Every route needs a rule here."""

from typing import NamedTuple

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLResolver, get_resolver

from loquela.example import people
from tests.modeling import test_early_pages

# The records in the routes' addresses are all the South site's, and the run is shared and spans every site.
HEAD = {"administrator"}  # for all sites, like the analyst and the reviewer
SOUTH_ADMINS = HEAD | {"south administrator"}
SOUTH = SOUTH_ADMINS | {"south contributor"}
ANALYST = {"analyst"}
SOUTH_ROWS = SOUTH | ANALYST
NORTH = {"north, in every role"}
ADMINS, CONTRIBUTORS, ANALYSTS, ROWS = (who | NORTH for who in (SOUTH_ADMINS, SOUTH, ANALYST, SOUTH_ROWS))
MEMBERS = ROWS | {"reviewer"}
USERS = MEMBERS | {"outsider"}
ANYONE = USERS | {"anonymous"}


class Rule(NamedTuple):
    who: set[str]
    method: str = "tfidf"  # of the run in its address
    body: dict | None = None  # the API checks a body's shape before the caller's rights
    only: str = ""  # GET or POST, where two routes share an address


QUESTION = {"method": "tfidf", "case": ["Patient"], "control": ["Control"]}
SITES = dict(zip(people.SITES, ("North", "South", "West"), strict=True))
OPTIONS = {"patterns": {"gender_minimum": 5, "topical_share": 1, "patterns": 200}, "personal": test_early_pages.QUICK}
OF_EVERY_RUN = ("run", "run_person", "api:result", "participant", "sample")  # these are tried with each method
RULES = {
    "health": ANYONE,
    "ready": ANYONE,
    "account": USERS,
    "account_login": ANYONE,
    "account_logout": ANYONE,
    "account_inactive": ANYONE,
    "account_reauthenticate": USERS,
    "account_reset_password": ANYONE,
    "account_reset_password_done": ANYONE,
    "account_reset_password_from_key": ANYONE,
    "account_reset_password_from_key_done": ANYONE,
    "sign_in_by_link": ANYONE,
    "invitation": ANYONE,
    "mfa_index": USERS,
    "mfa_authenticate": USERS,  # and whoever has just given the right password
    "mfa_reauthenticate": USERS,
    "mfa_activate_totp": USERS,
    "mfa_deactivate_totp": set(),  # only those who have a second factor
    "mfa_view_recovery_codes": set(),  # likewise
    "mfa_generate_recovery_codes": USERS,
    "api_tokens": USERS,
    "studies": USERS,
    "new_study": USERS,
    "overview": MEMBERS,
    "settings": HEAD,
    "confirm_withdrawals": HEAD,
    "new_part": HEAD,
    "edit_part": HEAD,
    "merge_names": HEAD,
    "order_visits": HEAD,
    "merge_participant": SOUTH,
    "holdout": HEAD,
    "members": ADMINS,
    "export_fields": HEAD,
    "edit_member": SOUTH_ADMINS,
    "download_certificate": SOUTH_ADMINS,
    "remove_member": SOUTH_ADMINS,
    "revoke_invitation": SOUTH_ADMINS,
    "audit": ADMINS,
    "export_audit": ADMINS,
    "verify_audit": ADMINS,
    "consent": ADMINS,
    "consent_table": ADMINS,
    "consent_form": ADMINS,
    "new_consent_form": HEAD,
    "revise_consent_form": HEAD,
    "record_consent": SOUTH_ADMINS,
    "withdraw_participant": SOUTH_ADMINS,
    "erase_participant": SOUTH_ADMINS,
    "erasure_certificate": SOUTH_ADMINS,
    "own_data": SOUTH_ADMINS,
    "participants": ROWS,
    "participant": SOUTH_ROWS,
    "new_participant": CONTRIBUTORS,
    "edit_participant": SOUTH,
    "new_visit": SOUTH,
    "edit_visit": SOUTH,
    "samples": ROWS,
    "sample": SOUTH_ROWS,
    "new_sample": SOUTH,
    "edit_sample": SOUTH,
    "delete_sample": SOUTH,
    "approve_sample": SOUTH,
    "sample_language": SOUTH,  # its text is not approved
    "recording_audio": SOUTH,
    "transcripts": CONTRIBUTORS,
    "transcribe_all": CONTRIBUTORS,
    "transcript": SOUTH,
    "transcribe": SOUTH,
    "cancel_transcription": SOUTH,
    "transcript_participant": SOUTH,
    "finish_transcript": SOUTH,
    "download_transcript": SOUTH,
    "transcript_lines": SOUTH,
    "save_transcript": SOUTH,
    "transcript_sound": SOUTH,
    "api:transcribe_all": CONTRIBUTORS,
    "api:transcribe": Rule(SOUTH, body={"speakers": 2}, only="POST"),
    "api:transcript": Rule(SOUTH, only="GET"),
    "api:choose_participant": Rule(SOUTH, body={"speaker": "Speaker 1"}),
    "api:download_transcript": SOUTH,
    "imports": CONTRIBUTORS,
    "attention": CONTRIBUTORS,
    "import": SOUTH,
    "cancel_import": SOUTH,
    "jobs": ROWS,
    "notices": MEMBERS,
    "measures": MEMBERS,
    "measures_progress": MEMBERS,
    "retry_measures": MEMBERS,
    "measure_reference": MEMBERS,
    "download_differences": MEMBERS,
    "download_measures": ADMINS | ANALYST,
    "runs": MEMBERS,
    "latest_runs": MEMBERS,
    "compare_runs": MEMBERS,
    "run_series": MEMBERS,
    "new_run": ANALYSTS,
    "run": MEMBERS,
    "report": MEMBERS,
    "comment": MEMBERS,
    "predictive_values": MEMBERS,
    "run_check": MEMBERS,
    "cancel_run": ANALYST,
    "share_run": ANALYST,
    "repeat_run": ANALYST,
    "rename_run": ANALYST,
    "archive_run": ANALYST,
    "dismiss_notices": MEMBERS,
    "lock_run": ANALYST,
    "open_holdout": ANALYST,
    "run_people": ANALYST,
    "run_person": ANALYST,
    "predict": ANALYST,
    "prediction": ANALYST,
    "discourse_people": Rule(ANALYST, "discourse"),
    "run_patterns": Rule(MEMBERS, "patterns"),
    "run_pattern": Rule(MEMBERS, "patterns"),
    "term_contexts": Rule(MEMBERS, "personal"),
    "run_words": MEMBERS,
    "run_timelines": Rule(ANALYST, "personal"),
    "run_timeline": Rule(ANALYST, "personal"),
    "measures_further": ROWS,
    "measures_norms": ROWS,
    "upload_norms": HEAD | ANALYST,
    "participant_profile": SOUTH_ROWS,
    "table_one": ROWS,
    "download_table_one": ADMINS | ANALYST,
    "download_scores": ANALYST,
    "bundle": HEAD,
    "downloads": ROWS,
    "download_ids": CONTRIBUTORS,
    "download_predictions": ANALYST,
    "feature_tables": CONTRIBUTORS,
    "remove_feature_table": HEAD,
    "sharing": ANALYSTS | HEAD,
    **dict.fromkeys(("new_model_file", "model_file", "api:write_model", "api:follow_model", "api:export_model"), HEAD),
    **dict.fromkeys(("new_protocol", "receive_protocol", "received_protocol", "api:write_protocol"), ANALYSTS),
    **dict.fromkeys(("validation", "download_summary", "download_validation_scores"), ANALYST),
    **dict.fromkeys(("api:follow_validation", "api:export_summary", "api:export_validation_scores"), ANALYST),
    **dict.fromkeys(("new_pool", "pool", "pool_report"), ANALYSTS),
    **dict.fromkeys(("api:export_folds", "api:share_run", "api:start_check", "api:start_prediction"), ANALYST),
    **dict.fromkeys(("api:follow_prediction", "api:export_predictions"), ANALYST),
    "api:start_validation": Rule(ANALYSTS, body={"files": SimpleUploadedFile("model.json", b"")}),
    "api:pool": Rule(USERS, body={"files": SimpleUploadedFile("summary.json", b"")}),
    "api:export_report": MEMBERS,
    "api:export_bundle": HEAD,
    "api:list_measure_sets": MEMBERS,
    "api:export_measures": ADMINS | ANALYST,
    "api:export_ids": CONTRIBUTORS,
    "api:upload_features": Rule(CONTRIBUTORS, body={"table": SimpleUploadedFile("table.csv", b"")}),
    "api:remove_features": set(),  # it takes only DELETE, which tests/site/test_statisticians.py tries
    "from_bundle": USERS,
    "sample_recording": SOUTH_ROWS,
    "review": CONTRIBUTORS,
    "review_sample": SOUTH,
    "decide_span": SOUTH,
    "mark_span": SOUTH,
    "redaction_lists": HEAD,
    "apply_redaction_lists": HEAD,
    "remove_listed_term": HEAD,
    "undo_import": SOUTH,
    "import_template": CONTRIBUTORS,
    "api:api-root": set(),
    "api:openapi-json": ANYONE,
    "api:openapi-view": ANYONE,
    "api:list_methods": USERS,
    "api:list_studies": USERS,
    "api:list_participants": ROWS,
    "api:record_consent": Rule(SOUTH_ADMINS, body={"action": "withdrawn", "purposes": ["voice"]}),
    "api:upload": Rule(CONTRIBUTORS, body={"files": SimpleUploadedFile("table.csv", b"")}),
    "api:follow_import": {"south contributor"},  # who uploaded it
    "api:list_runs": Rule(MEMBERS, only="GET"),
    "api:start_run": Rule(ANALYSTS, body=QUESTION, only="POST"),
    "api:follow_run": MEMBERS,
    "api:result": MEMBERS,
    "api:cancel_run": ANALYST,
    "api:export_scores": ANALYST,
    "api:record_consent_table": Rule(ADMINS, body={"table": SimpleUploadedFile("table.csv", b"")}),
}


def rule_of(name):
    return RULES[name] if isinstance(RULES[name], Rule) else Rule(RULES[name])


def routes(patterns=None, prefix="", namespace=""):
    """Each route's name and its whole pattern."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            inner = f"{each.namespace}:" if each.namespace else namespace
            yield from routes(each.url_patterns, f"{prefix}{each.pattern}", inner)
        else:
            yield f"{namespace}{each.name}", f"{prefix}{each.pattern}"
