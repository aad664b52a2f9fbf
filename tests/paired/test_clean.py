import pytest

from benchmark.sandbox.docker.engine import connect
from tests.support.cli import Bench
from tests.support.dials import build_dials, configure, grades, mine_and_calibrate
from tests.support.waiting import eventually


def names(bench):
    return {row["Names"][0] for row in bench.containers()}


@pytest.mark.docker("redis:7")
def test_cleaning_a_killed_workspace_spares_another(bench, repo, tmp_path, untag_at_end):
    build_dials(repo, 1)
    other = Bench(tmp_path / "other", "docker")
    untag_at_end(other.workspace)
    for each in (bench, other):
        agent = {"kind": "command", "command": "sleep 999"}
        services = [{"name": "cache", "image": "redis:7"}]
        configure(each, repo, agent=agent, services=services, install=[f"true {tmp_path}"])
    mine_and_calibrate(bench)
    other.write({"tickets/shop.json": bench.read("tickets/shop.json")})

    with bench.start("run") as killed, other.start("run") as alive, connect() as api:
        try:
            for each in (bench, other):
                eventually(
                    lambda each=each: [c["State"] for c in each.containers()] == ["running"] * 4
                )
            theirs = names(other)
            volumes = {mount["Name"] for row in bench.containers() for mount in row["Mounts"]}
            assert "is working" in bench("clean", code=2).err
            killed.kill()
            killed.wait()

            shown = bench("clean", "--dry-run", "--json").json["items"]
            assert {item["kind"] for item in shown} == {"container", "image", "cache"}
            assert len(names(bench)) == 4
            assert all(item["removed"] for item in bench("clean", "--json").json["items"])
            assert (names(bench), names(other)) == (set(), theirs)
            assert volumes.isdisjoint(volume["Name"] for volume in api.volumes()["Volumes"])
            assert len(api.images(f"bench-install:*-{other.workspace.id}")) == 1
        finally:
            alive.terminate()
            killed.kill()

    bench("run", "--agent", "oracle")
    assert set(grades(bench).values()) == {"passed"}
