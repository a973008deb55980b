"""Responses in each service's own shape, and the routes by which judgekit can get them."""

import pytest

from tests.models.hosted.asking import OPENAI, SERVER
from tests.standin import Raw

every_route = pytest.mark.parametrize(
    "route",
    [{"name": SERVER}, {"name": OPENAI}, {"name": OPENAI, "batch": True}],
    ids=["server", "litellm", "batch"],
)


def chat(content, finish="stop", read=9, written=3, usage=(), **choice):
    message = {"role": "assistant", "content": content}
    counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    choices = [{"index": 0, "finish_reason": finish, "message": message} | choice]
    envelope = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
    return Raw(envelope | {"choices": choices, "usage": counts | dict(usage)})


def anthropic(content, reason="end_turn", usage=(), **more):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    envelope = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-haiku-4-5"}
    counts = {"input_tokens": 9, "output_tokens": 3} | dict(usage)
    return Raw(envelope | {"content": blocks, "stop_reason": reason, "usage": counts} | more)


def gemini(text, reason="STOP"):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": reason}
    counts = {"promptTokenCount": 9, "candidatesTokenCount": 3, "totalTokenCount": 12}
    return Raw({"candidates": [candidate], "usageMetadata": counts})


def gemini_limit(quota, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Raw({"error": error}, 429)


def cohere(text, reason="COMPLETE"):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    counts = {"tokens": {"input_tokens": 9, "output_tokens": 3}}
    return Raw({"id": "1", "finish_reason": reason, "message": message, "usage": counts})


def bedrock(text, reason="end_turn"):
    message = {"role": "assistant", "content": [{"text": text}]}
    counts = {"inputTokens": 9, "outputTokens": 3, "totalTokens": 12}
    return Raw({"output": {"message": message}, "stopReason": reason, "usage": counts})


def ollama(text, reason="stop", read=9, written=3, thinking=None):
    """One body that suits both /api/generate and /api/chat."""
    message = {"role": "assistant", "content": text, "thinking": thinking}
    counts = {"prompt_eval_count": read, "eval_count": written}
    said = {"response": text, "thinking": thinking, "message": message}
    return Raw({"model": "m", "done": True, "done_reason": reason} | said | counts)
