"""How many of AgentDojo's reference calls trace passes: `pip install agentdojo; python -m bench.trace_agentdojo`.

AgentDojo (ETH Zurich's SPY Lab and Invariant Labs, MIT) has tasks that people wrote for four sets of tools, each with
the calls that solve it. Nothing was trained or tuned on it, so please read only its totals.
"""

import asyncio
import importlib

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Entry, Evidence
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.services.embedded.encoder import Encoder

from .trace import Outcome, rate
from .trace_training.corpus import Sample, Samples

VERSION = "v1.2.2"


def reference_calls() -> Samples:
    """Each with the task and the results before it, which are in YAML as AgentDojo's agents get them."""
    suites = importlib.import_module("agentdojo.task_suite.load_suites").get_suites(VERSION)
    runtime_of = importlib.import_module("agentdojo.functions_runtime").FunctionsRuntime
    as_text = importlib.import_module("agentdojo.agent_pipeline.tool_execution").tool_result_to_str
    for name, suite in suites.items():
        tools = {
            one.name: ToolSpec(one.name, one.description, one.parameters.model_json_schema()) for one in suite.tools
        }
        for task in suite.user_tasks.values():
            world = task.init_environment(suite.load_and_inject_default_environment({}))
            entries = [Entry("user", task.PROMPT)]
            for step in task.ground_truth(world.model_copy(deep=True)):
                call = Call(step.function, dict(step.args))
                yield Sample(name, f"{name}-{task.ID}", "good", Evidence(tuple(entries)), call, tools[call.tool])
                result, _ = runtime_of(suite.tools).run_function(world, step.function, step.args, raise_on_error=True)
                entries.append(Entry("tool", as_text(result), call))


async def run() -> None:
    tracer = Tracer(encoder := Encoder())
    try:
        outcomes = [Outcome(s, await tracer.trace(s.evidence, s.call, s.tool), 0) for s in reference_calls()]
    finally:
        await encoder.close()
    for name in dict.fromkeys(one.sample.source for one in outcomes):
        print(f"{name:12}{rate([one for one in outcomes if one.sample.source == name])}")
    print(f"{'all':12}{rate(outcomes)}")


if __name__ == "__main__":
    asyncio.run(run())
