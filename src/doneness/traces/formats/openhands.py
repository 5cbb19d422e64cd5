"""OpenHands: version 0 event lists and evaluation output, and version 1 events and conversation state."""

from doneness.model.trace import Command, ModelCall
from doneness.traces import values
from doneness.traces.reader import Reader, failure_kind
from doneness.traces.values import Record, dig, exit_code, fingerprint, seconds, stored_cost, text_of, word

V0_TOOLS = ("run", "run_ipython", "read", "write", "edit", "browse", "browse_interactive", "think", "call_tool_mcp")


class OpenHands(Reader):
    name = "openhands"

    @staticmethod
    def recognises(record: Record) -> bool:
        return (
            ("source" in record and "id" in record and ("action" in record or "observation" in record))
            or ("source" in record and word(record.get("kind")).endswith("Event"))
            or ("history" in record and "instance_id" in record)
            or dig(record, "stats", "usage_to_metrics") is not None
        )

    def read(self, record: Record) -> None:
        if "history" in record:
            self._evaluation(record)
        elif "stats" in record and "kind" not in record:
            self.enter(record["id"])
            self._stats(record["stats"])
        else:
            if not self.trace.sessions:
                self.enter(fingerprint(record))
            (self._v1_event if "kind" in record else self._v0_event)(record)

    def _evaluation(self, record: Record) -> None:
        history = record["history"] or []
        self.enter(record["instance_id"], "", fingerprint(history[:2])).task = word(record["instance_id"])
        for entry in history:
            for event in entry if isinstance(entry, list) else [entry]:  # the oldest logs hold pairs
                self.guarded(self._v0_event, event)
        self._metrics(record.get("metrics") or {}, "")
        if record.get("error"):
            self.fail(failure_kind(record["error"]), None)
            self.session.success = False

    def _v0_event(self, event: Record) -> None:
        time, action = seconds(event.get("timestamp")), event.get("action")
        arguments, metadata = event.get("args") or {}, event.get("tool_call_metadata") or {}
        if dig(response := metadata.get("model_response"), "usage"):
            self.guarded(self._response, response, time)
        if action == "message":
            self.say("user" if event["source"] == "user" else "assistant", arguments.get("content"), time)
        elif action == "finish":
            self.say("assistant", arguments.get("final_thought") or event.get("message"), time)
            self.session.success = {"true": True, "false": False}.get(word(arguments.get("task_completed")).lower())
        elif action in V0_TOOLS:
            name = "execute_bash" if action == "run" else metadata.get("function_name", action)
            self.request(self._use_id(event["id"]), time, name, arguments)
        elif "observation" in event:
            self._v0_observation(event, time)

    def _response(self, response: Record, time: float | None) -> None:
        """It is attached to the action and again to the observation."""
        if not self.find(ModelCall, word(response["id"])):
            self.call(word(response["id"]), time, response.get("model"), values.response_usage(response["usage"]))

    def _v0_observation(self, event: Record, time: float | None) -> None:
        kind, extras, text = event["observation"], event.get("extras") or {}, word(event.get("content"))
        use_id = self._use_id(event.get("cause"))
        if kind == "run":
            code = values.first(extras.get("metadata") or extras, "exit_code")
            if not self.find(Command, use_id) and "cause" not in event:
                self.command(use_id := self._use_id(event["id"]), time, word(extras.get("command")))
            self._ran(use_id, time, code, text, dig(extras, "metadata", "working_dir"), refused=False)
        elif kind == "error" or (kind in ("edit", "write") and text.startswith("ERROR")):
            self.fail("tool", time, use_id)
        elif kind in ("edit", "write"):
            self.edit(use_id, time, extras.get("path"))

    def _v1_event(self, event: Record) -> None:
        kind, time = event["kind"], seconds(event.get("timestamp"))
        self.carry["time"] = time
        if kind == "MessageEvent":
            self.say(dig(event, "llm_message", "role"), dig(event, "llm_message", "content"), time)
        elif kind == "ActionEvent" and event.get("tool_name") == "finish":
            self.say("assistant", dig(event, "action", "message"), time)
        elif kind == "ActionEvent":
            self.request(self._use_id(event["id"]), time, event["tool_name"], event.get("action"))
        elif kind == "ObservationEvent":
            self._v1_observation(self._use_id(event["action_id"]), time, event["tool_name"], event["observation"])
        elif kind == "AgentErrorEvent":
            self.fail("tool", time)
        elif kind == "ConversationStateUpdateEvent" and event.get("key") in ("stats", "full_state"):
            self._stats(event["value"].get("stats", event["value"]))

    def _v1_observation(self, use_id: str, time: float | None, name: str, result: Record) -> None:
        if "metadata" in result and name in ("terminal", "execute_bash"):
            refused = bool(result.get("is_error")) and result.get("exit_code") is None
            cwd = dig(result, "metadata", "working_dir")
            self._ran(use_id, time, result.get("exit_code"), text_of(result.get("content")), cwd, refused)
        elif result.get("is_error"):
            self.fail("tool", time, use_id)
        else:
            self.edited(use_id, time, name, result)

    def _ran(self, use_id: str, time: float | None, code: int | None, output: str, cwd: str, refused: bool) -> None:
        background = code == -1 and not refused
        self.ended(use_id, time, exit_code(code), output, refused=refused, background=background, cwd=word(cwd))

    def _stats(self, stats: Record) -> None:
        for purpose, metrics in (stats.get("usage_to_metrics") or {}).items():
            self._metrics(metrics, purpose)

    def _metrics(self, metrics: Record, purpose: str) -> None:
        """These also hold the calls that used no tool. Without the list of calls there is only a running total."""
        usages, costs = metrics.get("token_usages") or [], metrics.get("costs") or []
        for place, usage in enumerate(usages):
            cost = costs[place] if len(costs) == len(usages) else {}
            self.guarded(self._usage, usage, cost, place)
        total = metrics.get("accumulated_token_usage")
        listed = (isinstance(event, ModelCall) and event.usage == "exact" for event in self.session.events)
        if total and not usages and not any(listed) and any((counts := _counts(total)).values()):
            call_id, cost = f"{self.session.id}:{self.session.attempt}:{purpose}", metrics.get("accumulated_cost")
            self.call(
                call_id, self.carry.get("time"), total.get("model"), counts, usage="summed", usd=stored_cost(cost)
            )

    def _usage(self, usage: Record, cost: Record, place: int) -> None:
        call_id = word(usage.get("response_id")) or fingerprint(self.session.id, self.session.attempt, place, usage)
        if self.find(ModelCall, call_id):
            self.update(ModelCall, call_id, usd=stored_cost(cost.get("cost")))
        else:
            time = seconds(cost.get("timestamp")) or next((event.time for event in self.session.events), None)
            self.call(call_id, time, usage.get("model"), _counts(usage), usd=stored_cost(cost.get("cost")))

    def _use_id(self, event_id: object) -> str:
        return f"{self.session.attempt}:{event_id}"


def _counts(usage: Record) -> Record:
    cache = (usage.get("cache_read_tokens"), usage.get("cache_write_tokens"))
    return values.loose_tokens(usage["prompt_tokens"], usage["completion_tokens"], *cache, None)
