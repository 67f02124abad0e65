"""Elements and attributes of MuJoCo 2.1 that today's parser refuses or reads otherwise."""

from __future__ import annotations

from mjsim._mjcf.tree import Element
from mjsim.compat._upgrade.document import ACTUATORS, ORIENTATIONS, Document

# For each removed setting: its successors, or why it has none.
_SETTINGS: dict[tuple[str, str], list[str] | str] = {
    ("compiler", "convexhull"): "hulls are now always computed",
    ("compiler/lengthrange", "inteval"): ["interval"],
    ("option", "apirate"): "it had no effect on the simulation",
    ("option", "mpr_iterations"): ["ccd_iterations"],
    ("option", "mpr_tolerance"): ["ccd_tolerance"],
    ("option/flag", "passive"): ["spring", "damper"],
    ("option/flag", "sensornoise"): "MuJoCo no longer adds noise, so add it to sensordata yourself",
}
_USER_SIZES = {
    **dict.fromkeys(ACTUATORS, "nuser_actuator"),
    **dict.fromkeys(("fixed", "spatial", "tendon"), "nuser_tendon"),
    "body": "nuser_body",
    "camera": "nuser_cam",
    "geom": "nuser_geom",
    "joint": "nuser_jnt",
    "site": "nuser_site",
}


def refuse_removed_features(document: Document) -> None:
    for composite in document.in_world("composite"):
        raise composite.place.error(
            "MuJoCo no longer has <composite>, and nothing behaves as it did. Rewrite it with "
            "<replicate> (particles) or <flexcomp> (ropes, cloth and soft bodies)."
        )
    for distance in document.root.find("equality", "distance"):
        raise distance.place.error(
            "MuJoCo no longer has distance constraints. Use a spatial tendon between two sites, "
            "held by <equality><tendon>."
        )


def rename_top_defaults(document: Document) -> None:
    """The top class can now be called "main" alone."""
    tops = document.root.find("default")
    renames = {top.attrs["class"]: "main" for top in tops if top.attrs.get("class")}
    if renames.keys() <= {"main"}:
        return
    for top in tops:
        if name := top.attrs.pop("class", ""):
            document.note(top, f'the top class "{name}" is now "main"')
    # A nested class may have had the name that the top one now takes.
    nested = {each.attrs.get("class") for top in tops for each in top.walk()}
    if "main" in nested:
        renames["main"] = "main_" + "_" * max(len(name or "") for name in nested)
    for element in document.root.walk():
        for key in ("class", "childclass"):
            if element.attrs.get(key) in renames:
                element.attrs[key] = renames[element.attrs[key]]


def rename_settings(document: Document) -> None:
    for (path, name), successors in _SETTINGS.items():
        value = document.setting(path, name)
        if not (holder := document.take_setting(path, name)):
            continue
        if isinstance(successors, str):
            document.note(holder, f"dropped {name}: {successors}")
        else:
            holder.attrs.update(dict.fromkeys(successors, value))
            document.note(holder, f"{name} is now {' and '.join(successors)}")
    for element in document.root.walk():
        if element.tag == "geom" and element.attrs.pop("solmix", ""):
            document.note(
                element,
                "NOT EXACT: dropped solmix, so solref and solimp are averaged evenly. To have this "
                "geom's prevail, with its friction, give it a priority",
            )


def choose_collisions(document: Document) -> None:
    """Says with masks and pairs what option/collision said."""
    mode = document.setting("option", "collision")
    if not (option := document.take_setting("option", "collision")):
        return
    if mode == "predefined":
        for geom in document.in_world("geom"):
            geom.attrs.update(contype="0", conaffinity="0")
        document.note(
            option, 'collision="predefined" is now contype = conaffinity = 0 on each geom'
        )
    elif mode == "dynamic":
        for pair in document.root.find("contact", "pair"):
            pair.remove()
        document.note(option, 'dropped collision="dynamic", and the pairs that it switched off')
    elif mode == "all":
        document.note(option, 'dropped collision="all", which is what MuJoCo now does')
    else:
        raise option.place.error(f'collision must be all, predefined or dynamic, not "{mode}".')


def drop_overruled_quats(document: Document) -> None:
    """Any other orientation used to win over a quat, even one from a default class."""
    for element in document.root.walk():
        if "quat" in element.attrs:
            winners = [name for name in ORIENTATIONS if document.value(element, name)]
            if winners:
                del element.attrs["quat"]
                document.note(element, f"dropped quat, which {winners[0]} overruled")


def trim_user_data(document: Document) -> None:
    """Values past the declared size used to be ignored."""
    for element in document.root.walk():
        if "user" in element.attrs and (size := _size_of_user(element)):
            declared, words = document.setting("size", size), element.attrs["user"].split()
            if declared.isdecimal() and len(declared) < 10 and len(words) > int(declared):
                element.attrs["user"] = " ".join(words[: int(declared)])
                document.note(element, f"cut user to the {declared} value(s) of {size}")


def _size_of_user(element: Element) -> str | None:
    if element.parent and element.parent.tag == "sensor":
        return "nuser_sensor"
    return _USER_SIZES.get(element.tag)
