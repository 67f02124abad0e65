"""Defaults that have changed since MuJoCo 2.1, written out as they were."""

from mjsim.compat._upgrade.document import ACTUATORS, Document

_OLD_SETTINGS = (
    ("option", "ccd_iterations", "50", "the old limit for the collision of convex shapes"),
    ("option/flag", "nativeccd", "disable", "the old collision detector for convex shapes"),
    ("option/flag", "multiccd", "disable", "one contact for each pair of convex shapes"),
    ("visual/quality", "shadowsize", "1024", "the old size of the shadow map"),
)


def keep_settings(document: Document) -> None:
    for path, name, value, meaning in _OLD_SETTINGS:
        if not document.setting(path, name):
            document.note(document.put_setting(path, name, value), f'{name}="{value}": {meaning}')
    if document.setting("option/flag", "override") == "enable":
        document.note(
            document.root.find("option", "flag")[-1],
            "NOT EXACT: override now also replaces the friction of each contact, with o_friction",
        )
    for texture in document.root.find("asset", "texture"):
        from_file = any(name.startswith("file") for name in texture.attrs)
        if from_file and "colorspace" not in texture.attrs:
            texture.attrs["colorspace"] = "linear"
            document.note(texture, 'colorspace="linear": the pixels are used as they are stored')


def keep_limits(document: Document) -> None:
    """A range alone used not to be a limit."""
    if document.setting("compiler", "autolimits") == "true":
        return
    root = document.root
    tendons = root.find("tendon", "fixed") + root.find("tendon", "spatial")
    ranged = [(element, "") for element in document.in_world("joint") + tendons]
    for section in root.find("actuator"):
        actuators = [child for child in section.children if child.tag in ACTUATORS]
        ranged += [(actuator, prefix) for actuator in actuators for prefix in ("ctrl", "force")]
    for element, prefix in ranged:
        span, flag = f"{prefix}range", f"{prefix}limited"
        if document.value(element, span) and not document.value(element, flag):
            element.attrs[flag] = "false"
            document.note(element, f'{flag}="false", since a {span} alone is now a limit')
