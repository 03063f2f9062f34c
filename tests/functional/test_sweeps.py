"""Absent folders and links by glob."""

import pytest

from rigs.documents import changes


def sweep(kind, path, **keys):
    return {kind: {"path": path, "state": "absent", **keys}}


def names(folder):
    return sorted(each.name for each in folder.iterdir())


def test_each_folder_is_listed_and_what_is_kept_or_wanted_stays(machine):
    opt = machine.home / "opt"
    for name in ("cuda-8.0", "cuda-9.0", "cuda-9.1", "cuda-10.1", "cuda-11.8", "cuda-12.4", "etc"):
        machine.write(opt / name / "version", name)
    machine.write(opt / "cuda-notes", "a file")
    (opt / "cuda").symlink_to("cuda-12")
    (opt / "cuda-12").symlink_to("cuda-12.4")
    recipe = machine.recipe(
        sweep("directory", "~/opt/cuda-*", keep=["~/opt/cuda-10.*", "cuda-8.0", "~/opt/cuda"]),
        {"file": {"path": "~/opt/cuda-11.8/version", "content": "cuda-11.8"}},
    )
    (step,) = changes(machine.json("plan", recipe))
    assert [each["path"] for each in step["operations"]] == [f"{opt}/cuda-9.0", f"{opt}/cuda-9.1"]
    assert "--allow-destructive" in machine.refusal("apply", recipe)

    before = names(opt)
    machine.converge(recipe, "--allow-destructive")
    assert set(before) - set(names(opt)) == {"cuda-9.0", "cuda-9.1"}


def test_links_go_and_their_targets_and_hidden_names_stay(machine):
    lib = machine.write("home/lib/real.so", "stays").parent
    for name, target in {"a.so": "real.so", "b.so": "gone", "c.so": "a", ".d.so": "gone"}.items():
        (lib / name).symlink_to(target)
    machine.converge(machine.recipe(sweep("link", "~/lib/*.so", keep="~/lib/c.so")))
    assert names(lib) == [".d.so", "c.so", "real.so"]


@pytest.mark.parametrize(
    ("resource", "said"),
    [
        (sweep("directory", "~/*"), "too much"),
        (sweep("directory", "/usr/*"), "too much"),
        (sweep("directory", "/ho*"), "too much"),
        (sweep("link", "/opt/*/lib"), "last part"),
        (sweep("directory", "/opt/old", keep=["/opt/old/a"]), "`keep` goes with"),
    ],
)
def test_a_dangerous_or_senseless_glob_is_refused(machine, resource, said):
    assert said in machine.refusal("validate", machine.recipe(resource))
