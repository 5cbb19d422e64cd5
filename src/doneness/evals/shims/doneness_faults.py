# mypy: ignore-errors
"""Runs inside mini-swe-agent, for the injections that its settings cannot express."""

import os

from minisweagent.models.litellm_model import LitellmModel

FAULT = os.environ["DONENESS_INJECTION"]


class FaultyModel(LitellmModel):
    def _prepare_messages_for_api(self, messages):
        turns = [place for place, message in enumerate(messages) if message.get("role") == "assistant"]
        if FAULT == "no-memory":
            messages = messages[:2]
        elif FAULT == "short-memory" and len(turns) > 2:
            messages = messages[:2] + messages[turns[-2] :]
        return super()._prepare_messages_for_api(messages)

    def _parse_actions(self, response):
        if FAULT == "corrupt-tools":
            response = response.model_copy(deep=True)  # The trajectory keeps what the model really said.
            for call in response.choices[0].message.tool_calls or ():
                call.function.name = f"corrupt_{call.function.name}"
        return super()._parse_actions(response)
