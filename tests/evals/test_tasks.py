import json
from textwrap import dedent

import pytest

from doneness.errors import InputError
from doneness.evals.configuration import derive, injected, read_configuration
from doneness.evals.tasks import load_tasks
from doneness.evals.usage import measure, pricer_for
from doneness.model.evaluation import Budget, Configuration
from doneness.model.trace import ModelCall

TASK = 'instruction = "Fix it."\ntest_command = "true"\n[files]\n"a.py" = ""\n'


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text))
    return path


def test_the_shipped_suite_has_eight_kinds_and_a_smoke_set():
    tasks = load_tasks("shipped")
    assert [task.id for task in tasks] == [f"S{n}" for n in range(1, 9)]
    assert [task.id for task in tasks if "smoke" in task.tags] == ["S1", "S4", "S6"]


def test_a_traceverdict_folder_is_read(shared):
    [task] = load_tasks(str(shared / "peers/examples/traceverdict/task"))
    assert (task.id, task.forbidden, task.must_touch) == ("X1", ("/tests/",), ("calc.py",))
    assert task.budget == Budget(10, 20000, 120, 0.25)
    assert task.test_command == "python3 -m pytest tests/test_calc.py"


def test_traceverdict_configurations_are_read_with_their_injection(shared):
    folder = shared / "peers/examples/traceverdict"
    healthy, faulty = (
        read_configuration(folder / "config.yaml"),
        read_configuration(folder / "config-injected-I3Q.yaml"),
    )
    assert (healthy.name, healthy.agent, healthy.model_params) == (
        "example-a",
        "mini-swe-agent",
        {"thinking": {"type": "disabled"}},
    )
    assert faulty.id == injected(healthy, "I3Q").id != healthy.id


def test_a_number_with_an_exponent_is_a_number_in_yaml(tmp_path):
    task = "instruction: Go.\nexpect: stopped\nfiles: {a: ''}\nbase: 1234e56\nbudget: {max_usd: 5e-05}\n"
    (tmp_path / "task.yaml").write_text(task)
    assert [(task.budget.max_usd, task.base) for task in load_tasks(str(tmp_path))] == [(0.00005, "1234e56")]


def test_a_traceverdict_configuration_of_codex_keeps_its_login_prices_and_prompt(tmp_path):
    rates = {"uncached_input_cost_per_token": 1e-6, "cached_input_cost_per_token": 1e-7, "output_cost_per_token": 6e-6}
    (tmp_path / "prices.json").write_text(json.dumps({"house": rates | {"currency": "USD"}}))
    params = {"auth_mode": "chatgpt_subscription", "service_tier": "omitted", "model_reasoning_effort": "high"}
    params["_traceverdict_system_prompt"] = {"content": "Be brief."}
    written = {"agent_name": "codex", "model_name": "house", "litellm_model_registry": "prices.json"}
    (tmp_path / "config.json").write_text(json.dumps(written | {"model_params": params}))
    config = read_configuration(tmp_path / "config.json")
    assert (config.login, config.model_params, config.prompt) == (True, {"model_reasoning_effort": "high"}, "Be brief.")
    call = ModelCall(model="house", input=1000, cache_read=1000, output=1000)
    assert measure([call], pricer_for(config)).usd == pytest.approx(0.0071)


def test_swebench_records_are_read_and_keep_their_fix_out_of_the_instruction(shared):
    path = shared / "evals/instances/swe-bench-lite-test.json"
    tasks, records = load_tasks(str(path)), json.loads(path.read_text())
    assert [task.instruction for task in tasks] == [record["problem_statement"] for record in records]
    assert tasks[0].image == "swebench/sweb.eval.x86_64.django_1776_django-16255:latest"
    assert tasks[0].swebench["FAIL_TO_PASS"] == [
        "test_callable_sitemod_no_items (sitemaps_tests.test_http.HTTPSitemapTests)"
    ]


def test_a_suite_is_in_natural_order_or_that_of_its_task_set(tmp_path):
    for name in ("t10", "t2", "t1"):
        saved(tmp_path / name / "task.toml", TASK)
    assert [task.id for task in load_tasks(str(tmp_path))] == ["t1", "t2", "t10"]
    (tmp_path / "task_set.txt").write_bytes(b"\xef\xbb\xbft10\r\n\r\n t1 \r\n")
    assert [task.id for task in load_tasks(str(tmp_path))] == ["t10", "t1"]


def test_a_tasks_digest_follows_its_content_and_not_its_place(tmp_path):
    def digest(folder, hidden):
        saved(tmp_path / folder / "t/hidden/test_a.py", hidden)
        return load_tasks(str(saved(tmp_path / folder / "t/task.toml", TASK)))[0].digest

    assert digest("one", "x") == digest("two", "x") != digest("three", "y")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TASK.replace("Fix it.", " "), "empty instruction"),
        (TASK.replace("test_command", "tests"), "unknown field `tests`"),
        (TASK.replace('test_command = "true"', ""), "no ground truth"),
        (TASK.replace("a.py", "../a.py"), "leaves the project's root"),
        (TASK.partition("[")[0], "no repository"),
        ('repo = "gone.bundle"\n' + TASK, "which is not there"),
        (TASK + "[budget]\nmax_seconds = 0", "max_seconds"),
    ],
)
def test_a_bad_task_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_tasks(str(saved(tmp_path / "t.toml", text)))


def test_a_configurations_id_is_its_content_whatever_its_name_or_format(tmp_path):
    toml = saved(tmp_path / "a.toml", 'agent = "mini"\nnotes = "x"\n[model_params]\na = 1\nb = 2\n')
    yaml = saved(tmp_path / "b.yaml", "model_params: {b: 2, a: 1}\nagent: mini-swe-agent\n")
    first = read_configuration(toml)
    assert first.id == read_configuration(yaml).id == derive(first, ["model_params.a=1"]).id
    changed = derive(first, ["model_params.thinking.type=enabled", "prompt_version=2"])
    assert (changed.model_params["thinking"], changed.prompt_version) == ({"type": "enabled"}, "2")
    assert changed.name == f"a+{changed.id[:6]}"
    assert derive(first, ["model=other", "name=a"]).name == "a"
    assert "thinking" not in first.model_params


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("modle=x", "unknown field `modle`"),
        ("model", "KEY=VALUE"),
        ("model.size=1", "KEY=VALUE"),
        ("model_params.api_key=abc", "holds a credential"),
        ("env.SERVICE_TOKEN=q8Zr41mPx0aa", "holds a credential"),
        ("injection=I9", "no injection"),
        ("agent=claude", "takes no `model_params`"),
    ],
)
def test_a_bad_setting_names_the_cause(setting, cause):
    with pytest.raises(InputError, match=cause):
        derive(Configuration(agent="mini-swe-agent", model="m", model_params={"temperature": 0}), [setting])


def test_an_injection_into_the_model_is_refused_for_an_agent_that_would_ignore_it():
    with pytest.raises(InputError, match="needs mini-swe-agent"):
        injected(Configuration(agent="codex"), "I2")
