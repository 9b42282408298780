"""The bodies of the stand-in's HTTP errors."""

from __future__ import annotations

from migrator.verify.standin.neutral import Json


def error(message: str, kind: str | None, code: str | None = None, **details: object) -> Json:
    return {"error": {"message": message, "type": kind, "param": None, "code": code, **details}}


def rate_limit() -> Json:
    return error("The stand-in is busy on purpose.", "too_many_requests", "rate_limit_exceeded")


def blocked_prompt(endpoint: str) -> Json:
    """Azure gives its filter's verdicts in another place on each endpoint."""
    verdicts = {
        "hate": {"filtered": False, "severity": "safe"},
        "violence": {"filtered": True, "severity": "medium"},
    }
    details: Json
    if endpoint == "chat":
        inner = {"code": "ResponsibleAIPolicyViolation", "content_filter_result": verdicts}
        details = {"innererror": inner}
    else:
        details = {"content_filters": [{"blocked": True, "content_filter_results": verdicts}]}
    return error("The stand-in blocked the prompt on purpose.", None, "content_filter", **details)
