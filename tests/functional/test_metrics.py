"""--prometheus, read by Prometheus's own parser."""

import time

from prometheus_client.parser import text_string_to_metric_families

from rigs.tree import mode_of


def samples(machine):
    file = machine.folder / "out.prom"
    assert mode_of(file) == 0o644
    found = {}
    for family in text_string_to_metric_families(file.read_text()):
        for each in family.samples:
            labels = [value for key, value in sorted(each.labels.items()) if key != "recipe"]
            key = " ".join([each.name.removeprefix("provision_"), *labels])
            assert key not in found
            found[key] = each.value
    return found


def test_check_writes_its_drift_and_then_that_it_failed(machine):
    odd = 'a "quoted\\" id'
    recipe = machine.recipe({"file": {"id": odd, "path": "~/a", "content": "a"}})
    began = int(time.time())
    machine.run("check", recipe, "--prometheus", "out.prom", exit=2)
    found = samples(machine)
    assert found.pop("check_timestamp_seconds") >= began
    assert found == {
        "check_completed": 1,
        "check_steps": 1,
        "check_drifted_steps": 1,
        f"check_drift file {odd}": 1,
    }
    machine.run("apply", recipe)
    machine.run("check", recipe, "--prometheus", "out.prom")
    assert samples(machine)["check_drifted_steps"] == 0
    recipe.write_text("nonsense")
    machine.run("check", recipe, "--prometheus", "out.prom", exit=3)
    found = samples(machine)
    assert (found["check_completed"], "check_drifted_steps" in found) == (0, False)


def test_verify_writes_each_check(machine):
    checks = [{"id": "good", "run": ["true"]}, {"id": "bad", "run": ["false"]}]
    machine.run("verify", machine.recipe(verify=checks), "--prometheus", "out.prom", exit=5)
    found = samples(machine)
    del found["verify_timestamp_seconds"]
    assert found == {
        "verify_completed": 1,
        "verify_verified": 0,
        "verify_failed_checks": 1,
        "verify_passed good": 1,
        "verify_passed bad": 0,
    }
    machine.run("verify", machine.recipe(verify=checks[:1]), "--prometheus", "out.prom")
    assert samples(machine)["verify_verified"] == 1


def test_a_place_that_cannot_be_written_is_refused_first(machine):
    said = machine.refusal("check", machine.recipe(), "--prometheus", "missing/out.prom")
    assert "--prometheus cannot write" in said
