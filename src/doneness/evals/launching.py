"""From a configuration and an agent's preset to the command that starts it in its sandbox."""

from typing import NamedTuple

from doneness.agents.preset import Assignment, Preset
from doneness.agents.table import named_preset, preset_for
from doneness.evals.configuration import REFERENCE
from doneness.evals.model_options import SHIMS, model_options, model_variables
from doneness.evals.preflight import LOGINS, certificates, login_file, passed_variables
from doneness.evals.sandboxes.box import Mount, in_place
from doneness.evals.sandboxes.docker import Docker, borrowed, client_variables
from doneness.evals.stage import Stage
from doneness.model.evaluation import Configuration
from doneness.repo.disk import write_files
from doneness.repo.editing import Trees

_APPLY_SOLUTION = 'git apply --whitespace=nowarn "$DONENESS_ARTIFACTS/../solution.patch"'


class Start(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    stdin: bytes
    preset: Preset
    assignment: Assignment


def prepare_start(stage: Stage) -> Start:
    site, config = stage.site, stage.site.job.config
    preset, budget = _preset(config, stage), site.job.task.budget
    assignment = Assignment(
        prompt=_prompt(config, site.job.task.instruction),
        folder=site.folder,
        scratch=stage.out,
        model=config.model,
        max_usd=budget.max_usd,
        max_steps=budget.max_steps,
        contained=True,
        options=(*model_options(stage), *config.options),
    )
    launch, passed = preset.launch(assignment), passed_variables(config)
    write_files(stage.out, launch.files)
    env = passed | config.env | launch.env | model_variables(config)
    if config.agent == "mini-swe-agent" and isinstance(site.box, Docker):
        # It stays on this machine with the credentials, and sends each command to the container.
        argv, env = list(launch.argv), env | client_variables() | {"HOME": str(stage.home)}
    else:
        is_guest = isinstance(site.box, Docker) and named_preset(config.agent)
        program, extra = borrowed(launch.argv[0]) if is_guest else (launch.argv[0], [])
        mounts = [*extra, *stage.mounts(), *_login_mounts(config, stage), *map(in_place, (SHIMS, *certificates()))]
        argv, env = site.box.wrap(
            [program, *launch.argv[1:]], site.folder, stage.env | env, mounts, network=config.network != "none"
        )
    return Start(argv, env, launch.stdin.encode(), preset, assignment)


def _preset(config: Configuration, stage: Stage) -> Preset:
    if config.agent != REFERENCE:
        return preset_for(config.agent)
    frozen, task = stage.site.frozen, stage.site.job.task
    trees = Trees(frozen.repo)
    write_files(stage.out, {"solution.patch": trees.patch(frozen.tree, trees.apply(frozen.tree, task.solution))})
    return preset_for(_APPLY_SOLUTION if task.solution else "true")


def _prompt(config: Configuration, instruction: str) -> str:
    instruction = "Do the task." if config.injection == "no-task" else instruction
    if "{instruction}" in config.prompt:
        return config.prompt.replace("{instruction}", instruction)
    return f"{config.prompt}\n\n{instruction}" if config.prompt else instruction


def _login_mounts(config: Configuration, stage: Stage) -> list[Mount]:
    """Mounted and not copied, so that a refreshed token reaches the user's own file."""
    path = login_file(config)
    if path is None:
        return []
    target = stage.home.joinpath(*LOGINS[config.agent][1:])
    target.parent.mkdir()
    return [Mount(path, target, writable=True)]
