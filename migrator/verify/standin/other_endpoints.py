"""Answers the endpoints that programs often use beside a chat, and refuses the rest."""

from __future__ import annotations

from random import Random

from migrator.verify.standin.neutral import Json, Rejected


def reply(path: str, body: Json) -> Json:
    given = body.get("input")
    inputs = given if isinstance(given, list) and not isinstance(given[0], int) else [given]
    match path.rpartition("/")[2]:
        case "embeddings":
            size = body.get("dimensions") or (3072 if "3-large" in body["model"] else 1536)
            data = [
                {"object": "embedding", "index": index, "embedding": _vector(str(text), size)}
                for index, text in enumerate(inputs)
            ]
            usage = {"prompt_tokens": len(inputs), "total_tokens": len(inputs)}
            return {"object": "list", "model": body["model"], "data": data, "usage": usage}
        case "moderations":
            results = [{"flagged": False, "categories": {}, "category_scores": {}}] * len(inputs)
            return {"id": "modr-0", "model": "stand-in", "results": results}
        case "models":
            model = {"id": "stand-in", "object": "model", "created": 0, "owned_by": "migrator"}
            return {"object": "list", "data": [model]}
    raise Rejected(f"The stand-in does not serve {path}, and the request was not sent.", 404)


def _vector(text: str, size: int) -> list[float]:
    random = Random(text)
    return [round(random.gauss(0, size**-0.5), 6) for _ in range(size)]
