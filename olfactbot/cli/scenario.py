"""`olfactbot scenario`."""

import tomllib
from typing import Annotated

import typer

from olfactbot.cli.console import Json, print_json, print_table

app = typer.Typer()


@app.command(epilog="Example: olfactbot scenario breeze > mine.toml")
def scenario(
    name: Annotated[
        str | None, typer.Argument(metavar="[SCENARIO]", help="A built-in name or a TOML file.")
    ] = None,
    plan: Annotated[
        int | None, typer.Option(help="Write out this generated floor plan, box by box, as in homes.")
    ] = None,
    json: Json = False,
) -> None:
    """List the scenarios, or print one to start from.

    Your own file is checked first. With --json, every key is shown, defaults included.
    """
    from olfactbot.scenarios.grid import load_any_scenario
    from olfactbot.scenarios.loading import BUILT_IN, STRESS, plan_as_toml, scenario_path
    from olfactbot.scenarios.schema import Scenario
    from olfactbot.scenarios.suites import STRESS_CASES

    if name is None and plan is None:
        descriptions = {each: load_any_scenario(each).description for each in BUILT_IN}
        descriptions[STRESS] = f"For compare: gusts with each of {len(STRESS_CASES)} things wrong"
        if json:
            print_json({"scenarios": descriptions})
        else:
            print_table(("scenario", "description"), list(descriptions.items()))
        return
    name = name or "homes"
    text = None if plan is None else plan_as_toml(name, plan)
    checked = load_any_scenario(name) if text is None else Scenario.model_validate(tomllib.loads(text))
    if json:
        print_json(checked.model_dump(mode="json"))
    else:
        print(text or scenario_path(name).read_text(encoding="utf-8-sig"), end="")
