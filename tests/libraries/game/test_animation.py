"""Clips in a running game: the poses that they give, and what follows those."""

import struct

import pytest

from libraries.game.clip_models import BASE, CLIPS, Stage, along_x, level_with, robot
from libraries.game.game_driver import floor, thing
from pie_contracts import PieError
from pie_contracts.world.components import Animator
from pie_host_game.animation.stills import posed_objects, still_animators
from pie_host_world.animated_models import Branch, check_animators
from pie_host_world.gltf.clips import read_tracks
from pie_host_world.hashing import state_hash
from pie_host_world.scene import ObjectChange

GAITS = dict.fromkeys(("Idle_2", "Idle", "SlowWalk", "Rig|Gallop", "jump", "Falling", "Drunk"), CLIPS["Slide"])


def near(*values):
    return pytest.approx(values, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "frames", "x"),
    [
        ({"clip": "Slide"}, 20, 2),
        ({"clip": "Slide"}, 70, 1),
        ({"clip": "Slide", "loop": False}, 70, 6),
        ({"clip": "Slide", "speed": 2}, 20, 4),
        ({"clip": "Slide", "speed": -1, "loop": False}, 20, 4),
        ({"clip": "Slide", "speed": -1}, 70, 5),
        ({"clip": "Slide", "speed": 0, "time": 0.5}, 20, 3),
        ({"clip": "Slide", "enabled": False}, 20, 0),
        ({"clip": "Hop"}, 0, 1),
        ({"clip": "Hop"}, 29, 1),
        ({"clip": "Hop"}, 30, 2),
        ({"clip": "Ease"}, 30, 0.140625 * 2 * 3 + 0.15625 * 4 - 0.046875 * 2 * -1),
        ({"clip": "Ease", "loop": False}, 200, 4),
    ],
)
def test_a_node_is_where_its_clip_says(settings, frames, x):
    stage = Stage(**settings)
    stage.run(frames)
    assert stage["Base"].position == near(x, 0, 0)


def test_a_rotation_goes_the_short_way_at_an_even_pace_and_carries_what_is_under_it():
    stage = Stage(thing("Sword", (0, 0, 1), parent="Tip"), clip="turn")
    stage.run(15)
    assert stage["Arm"].rotation == near(0, 130, 0)
    stage.run(25)
    assert stage.where("Sword") == near(0, 0, -2)


def test_morph_weights_start_as_the_file_has_them_and_follow_a_clip():
    stage = Stage(clip="Slide")
    assert stage["Face"].components.morph.weights == (0.25, 0)
    stage.set(clip="Smile", fade=0)
    stage.run(15)
    assert stage["Face"].components.morph.weights == (0.25, 0.75)


def test_keys_may_be_sparse_normalized_and_strided():
    document = robot({"Slide": CLIPS["Slide"]})
    view = document.add_view(struct.pack("<3h2x3h2x", 32767, 0, -32768, 0, 0, 0), byteStride=8)
    sparse = {"count": 1, "values": {"bufferView": document.add_view(struct.pack("<3h", 0, 32767, 0))}}
    sparse["indices"] = {"bufferView": document.add_view(b"\1"), "componentType": 5121}
    keys = {"bufferView": view, "componentType": 5122, "normalized": True, "type": "VEC3", "count": 2, "sparse": sparse}
    document.item("animations", 0)["samplers"][0]["output"] = document.add("accessors", keys)
    assert read_tracks(document, 0)[BASE, "translation"].values == [(1, 0, -1), (0, 1, 0)]


def test_a_fade_blends_two_running_clips_and_returns_to_rest_what_the_new_one_leaves_alone():
    stage = Stage(clip="Slide", fade=0.5)
    stage.run(15)
    stage.set(clip="Lift")
    assert stage["Base"].position == near(1.5, 0, 0)
    stage.run(15)
    assert stage["Base"].position == near(1.5, 0.125, 0)
    stage.set(clip="Turn")
    assert stage["Base"].position == near(1.5, 0.125, 0)
    stage.run(30)
    assert (stage["Base"].position, stage["Arm"].rotation) == (near(0, 0, 0), near(0, 160, 0))
    stage.set(clip=None)
    stage.run(30)
    assert stage["Arm"].rotation == near(0, 10, 0)


def test_the_component_shows_the_time_and_the_end_and_an_edit_of_speed_does_not_restart():
    stage = Stage(clip="Slide", loop=False)
    stage.run(30)
    stage.set(speed=2, clip="slide")
    stage.run(14)
    assert (stage.animator.time, stage.animator.finished) == (pytest.approx(58 / 60, abs=1e-5), False)
    stage.run(1)
    assert stage.animator.finished
    stage.set(time=0.5)
    stage.run(3)
    assert (stage["Base"].position, stage.animator.finished) == (near(3.6, 0, 0), False)


@pytest.mark.parametrize("edit", [{"active": False}, {"remove": ["animator"]}])
def test_a_model_that_is_switched_off_keeps_its_pose(edit):
    stage = Stage(clip="Slide")
    stage.run(10)
    stage.edit(target="Robot", **edit)
    stage.run(10)
    assert stage["Base"].position == near(1, 0, 0)


def test_a_copy_plays_by_itself_and_destroying_parts_is_no_fault():
    stage = Stage(clip="Slide")
    stage.run(10)
    stage.edit(action="duplicate", target="Robot", name="Twin", components={"animator": {"speed": 2}})
    stage.run(10)
    [twin] = [item for item in stage.game.poses.flush().named("Base") if item.id != "Base"]
    assert (stage["Base"].position, twin.position) == (near(2, 0, 0), near(3, 0, 0))
    for target in "Base", "Twin":
        stage.edit(action="destroy", target=target)
        stage.run(2)
    assert (len(stage.game.poses.flush().objects), stage.notices) == (2, [])


def test_a_collider_on_an_animated_node_carries_a_character_and_meets_a_trigger():
    deck = thing("Deck", scale=(4, 0.2, 4), parent="Base", collider={})
    rider = thing("Rider", (0, 1.11, 0), characterController={})
    stage = Stage(deck, rider, thing("Bell", (0, 3.9, 0), collider={"trigger": True}), clip="Lift", loop=False)
    assert ("trigger", "Bell", "Rider", True) in stage.run(130)
    assert stage.where("Rider")[1] == pytest.approx(3.11, abs=0.03)


def test_a_node_that_becomes_a_dynamic_body_is_left_to_physics():
    stage = Stage(clip="Lift")
    stage.run(5)
    stage.edit(target="Base", components={"rigidBody": {}, "collider": {"shape": "box"}})
    stage.run(60)
    assert stage["Base"].position[1] < -4


def test_nodes_are_sampled_only_when_read_and_reading_changes_nothing():
    hashes = []
    for looks in False, True:
        ball = thing("Ball", (3, 0.5, 0), rigidBody={})
        stage = Stage(floor(), ball, thing("Bat", (0, 0.5, 0), parent="Base", collider={}), clip="Smile")
        for clip in "Turn", "Slide", "Smile", "Turn":
            stage.set(clip=clip)
            for _ in range(35):
                stage.run(1)
                if looks:
                    stage.game.poses.flush()
        assert ("Arm" in stage.game.poses.unread) != looks
        assert stage["Ball"].position[0] > 3.5
        hashes.append(state_hash(stage.game.poses.flush()))
    assert hashes[0] == hashes[1]


def walker(**settings):
    body = thing("Player", (0, 1.01, 0), None, rotation=(0, 30, 0), characterController={})
    stage = Stage(floor(), body, document=robot(GAITS), parent="Player", auto=True, **settings)
    stage.run(5)
    return stage


def go(stage, velocity, frames=3):
    stage.game.set_velocity(stage["Player"], velocity)
    stage.run(frames)
    return stage.animator.clip


def test_auto_picks_a_clip_for_each_way_of_moving():
    stage = walker()
    seen = [stage.animator.clip, go(stage, (2, 0, 0)), go(stage, (5, 0, 0)), go(stage, (0, 5, 0))]
    for frames in 35, 35:
        stage.run(frames)
        seen.append(stage.animator.clip)
    assert seen == ["Idle", "SlowWalk", "Rig|Gallop", "jump", "Falling", "Idle"]


def test_another_clip_interrupts_auto_until_it_ends_or_the_movement_changes():
    stage = walker(run="Idle_2")
    stage.set(clip="Drunk", loop=False, speed=2)
    assert go(stage, (2, 0, 0), 25) == "Drunk"
    stage.run(10)
    assert (stage.animator.clip, stage.animator.loop, stage.animator.speed) == ("SlowWalk", True, 1)
    stage.set(clip="Drunk")
    assert (go(stage, (2, 0, 0), 100), go(stage, (5, 0, 0))) == ("Drunk", "Idle_2")


@pytest.mark.parametrize(("forward", "yaw"), [("+z", 60), ("-z", -120)])
def test_turn_faces_the_model_along_its_way_and_leaves_its_parent(forward, yaw):
    stage = walker(turn=True, forward=forward)
    go(stage, (2, 0, 0), 40)
    assert (stage["Robot"].rotation, stage["Player"].rotation) == (near(0, yaw, 0), near(0, 30, 0))


@pytest.mark.parametrize(("forward", "yaw"), [("+z", 0), ("-z", 180)])
@pytest.mark.parametrize("facing", [{}, {"faceAim": True}])
def test_turn_adds_nothing_to_the_turning_of_a_followed_player(facing, forward, yaw):
    body = thing("Player", (0, 1.01, 0), None, characterController={"keys": True} | facing)
    lens = thing("Camera", primitive=None, camera={"fov": 60, "near": 0.1, "follow": "Player"})
    stage = Stage(floor(), body, lens, document=robot(GAITS), parent="Player", turn=True, forward=forward)
    for _ in range(12):
        assert abs(stage["Robot"].rotation[1]) == pytest.approx(yaw, abs=0.01)
        go(stage, (2, 0, 0), 1)
    assert abs(stage["Player"].rotation[1]) == pytest.approx(180 if facing else 90, abs=0.01)


def test_auto_follows_a_model_that_is_moved_with_no_physics():
    stage = Stage(document=robot(GAITS), auto=True)
    for frame in range(5):
        stage.pose("Robot", position=(frame / 30, 0, 0))
        stage.run(1)
    assert stage.animator.clip == "SlowWalk"


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"clip": "Dance"}, '"Robot" has no clip "Dance". Its clips are "Slide", "Lift", "Hop"'),
        ({"clip": "Broken"}, 'The clip "Broken" of "Robot" cannot be played: the scale of nodes[0] has 6 numbers'),
        ({"auto": True}, "`auto` finds no clip"),
        ({"document": robot({}), "clip": "Slide"}, 'There is no model with clips at or under "Robot"'),
        (
            {"document": robot({"A": [(BASE, "scale", [1, 0], along_x(1, 2), "STEP")]}), "clip": "A"},
            "are out of order",
        ),
    ],
)
def test_a_level_with_an_animator_that_cannot_play_is_told_once_and_fails(settings, complaint):
    stage = Stage(**settings)
    stage.run(3)
    [notice] = stage.notices
    assert complaint in notice and stage.game.animators.failure.message == notice


def test_an_animator_above_another_is_refused_and_inspect_leads_to_the_lower_one():
    scene, geometry = level_with(robot(), player := thing("Player"), parent="Player", clip="Slide")
    assert Branch.to_play(scene, player).top.id == "Robot"
    with pytest.raises(PieError, match='"Robot" under it has its own'):
        above = player.with_components(animator=Animator(clip="Lift"))
        check_animators(scene, {"Player": ObjectChange(player, above)}, geometry)


@pytest.mark.parametrize(("time", "x"), [(None, 0), (0.5, 3), (1.25, 1.5)])
def test_a_level_is_at_rest_unless_a_time_is_chosen(time, x):
    scene, geometry = level_with(robot(), clip="Slide", time=time)
    objects, faults = posed_objects(list(scene.objects.values()), still_animators(scene), geometry)
    assert ([item.position for item in objects if item.id == "Base"], faults) == ([near(x, 0, 0)], [])
