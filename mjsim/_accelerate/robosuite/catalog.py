"""The functions of robosuite 1.4.0, 1.4.1 and 1.5.2, and of LIBERO, that native code stands in for.

Each is listed by `source.digest`. Two functions may share a kind only if the native code that tests
for that kind does what both do. A kind without a version is the same in all three releases.
"""

KINDS = {
    # environments
    "9127ab46a766970d": "step 1.4",
    "c30e08cfbedc3537": "step 1.5",
    "99b4c61282e3130c": "_update_observables",
    "6255386e88900387": "_pre_action",
    "59c2208d0460a22a": "_pre_action of the base class",  # LIBERO's only calls super()
    "e29e77912e7a24fc": "update of an observable",
    # MjSim, MjModel and MjData
    "9761659e27519fe5": "forward",
    "230b4ce2d78f34ea": "step",
    "a496e421427bf3d9": "step1",
    "f52d0bbf33911200": "step2",
    "9f23c9ac0a7b262e": "free",
    "00f1da849754228e": "site_name2id",
    "30f0f9be71e2484b": "actuator_name2id",
    "ef013ed33c683760": "get_site_jacp",
    "2f74dce77184e73e": "get_site_jacr",
    "c9e23914c4a2ec21": "get_site_xvelp",
    "461e8d3a86bf1e25": "get_site_xvelr",
    # robots
    "89c2bb9522fb89de": "control of one arm",
    "9d99c31f6e53cd62": "control of two arms",
    "d3a701b3089beb8f": "control of a fixed robot",
    "91c73cf2aaaed07f": "control of a wheeled robot",
    "9132dcc060b91656": "control of a legged robot",
    "b09a1bb410800d55": "torque_limits",
    "e139c293cab0b29a": "grip_action",
    # 1.4's grippers
    "22553bba4c55b079": "actuators",
    "4aeef09ed26a110f": "speed",
    "7eb47ebaf31e5ec4": "speed",
    "f713e26540b0c309": "Panda gripper",
    "7a36e1f6eed91a25": "Rethink gripper",  # and Robotiq 140
    "0e6dc968b25bdc45": "Robotiq 85 gripper",
    "2a103aa3d803a5ff": "dexterous Robotiq gripper",
    "7cbf7bf0ca33adaa": "Jaco gripper",
    "75526fac87bd0554": "idle gripper",
    "6eed7b25c01ea3ba": "three-finger gripper",
    # 1.5's composite controllers
    "e834d23019a14253": "composite",
    "403ee4c871f1641f": "update_state",
    "7e5e712874f21eff": "empty update_state",
    "01b11bd0d8882b15": "get_controller_base_pose",
    "f597c70cdd57c5f9": "update_origin",
    # what a controller reads
    "862f8d9854d54ecc": "update 1.4",
    "fdeacb48a00c7028": "update 1.5",
    "6720ba3d4f97d766": "update of joints",
    "5ff51625e264d912": "update_reference_data",
    "e9c91d69f7a2f084": "_update_single_reference",
    "e052a1fd535ee7d0": "torque_compensation",
    # run_controller
    "5b04b9847b36c3eb": "end of run_controller",
    "b6b4af2ebdd0ee70": "operational space 1.4",
    "fb0c2853303f8792": "operational space 1.5",
    "bd146747f6ceb726": "joint position 1.4",
    "02adc244c4256d3d": "joint position 1.5",
    "a716d0589f891b01": "joint torque 1.4",
    "287add9d49b7ab59": "joint torque 1.5",
    "6805b933270e96f0": "joint velocity 1.4",
    "4d0e1137560bf596": "grip",
    "848a8e900d53a7d9": "mobile base",
    # Their helpers. Numba rounds differently from NumPy, so the first three are still called.
    "bd31364273fa1a55": "opspace_matrices",
    "db987bb39c211f86": "nullspace_torques",
    "85ab0d64dc347d79": "orientation_error",
    "73a02cf6b5b973bf": "clip_torques",
    "3ba825cf349aef38": "push",
    "922f818222674f54": "average",
}
