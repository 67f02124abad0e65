<!-- A small arm with a gripper and three things to move, seen from the front and from its wrist. -->
<mujoco model="tabletop">
  <compiler autolimits="true"/>
  <option integrator="implicitfast"/>
  <statistic center="0.1 0 0.5" extent="1.2"/>
  <visual>
    <global azimuth="140" elevation="-22"/>
    <headlight ambient="0.3 0.3 0.3" diffuse="0.35 0.35 0.35" specular="0.1 0.1 0.1"/>
    <rgba haze="0.62 0.72 0.82 1"/>
  </visual>

  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.3 0.5 0.8" rgb2="0.92 0.92 0.88" width="128" height="128"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.42 0.47 0.53" rgb2="0.3 0.35 0.41"
             mark="edge" markrgb="0.2 0.22 0.26" width="256" height="256"/>
    <texture name="speckle" type="cube" builtin="flat" rgb1="0.8 0.64 0.44" rgb2="0.8 0.64 0.44"
             mark="random" markrgb="0.62 0.46 0.3" random="0.12" width="128" height="128"/>
    <texture name="quarters" type="cube" builtin="checker" rgb1="0.95 0.95 0.9" rgb2="0.15 0.4 0.85" width="64" height="64"/>
    <material name="floor" texture="tiles" texuniform="true" texrepeat="3 3" reflectance="0.2"/>
    <material name="cork" texture="speckle" specular="0.1"/>
    <material name="ball" texture="quarters"/>
    <material name="shell" rgba="0.95 0.5 0.12 1"/>
    <material name="steel" rgba="0.3 0.32 0.36 1" specular="0.8"/>
    <mesh name="gem" scale="0.035 0.035 0.035"
          vertex="0.7 0 -1  -0.35 0.6 -1  -0.35 -0.6 -1  1.1 0.6 0  0 1.3 0  -1.1 0.6 0
                  -1.1 -0.6 0  0 -1.3 0  1.1 -0.6 0  0 0 1.2"/>
  </asset>

  <default>
    <geom material="steel"/>
    <default class="arm">
      <joint axis="0 1 0" damping="2" armature="0.02"/>
      <geom contype="0"/>
      <position kp="40"/>
      <default class="link">
        <geom type="capsule" material="shell"/>
      </default>
      <default class="hub">
        <geom type="cylinder" zaxis="0 1 0"/>
      </default>
      <default class="finger">
        <joint type="slide" range="0 0.03" damping="8"/>
        <geom type="box" size="0.035 0.005 0.012" friction="1.5"/>
      </default>
    </default>
    <default class="leg">
      <geom type="cylinder" size="0.02 0.18"/>
    </default>
  </default>

  <worldbody>
    <light pos="0.7 -0.9 2.2" dir="-0.3 0.4 -1" diffuse="0.6 0.6 0.55" cutoff="60" exponent="2"/>
    <camera name="front" pos="0.85 -0.6 0.92" xyaxes="0.6 0.8 0  -0.32 0.24 0.92"/>
    <geom name="floor" type="plane" size="0 0 0.1" material="floor"/>
    <geom name="table" type="box" size="0.42 0.32 0.02" pos="0.1 0 0.38" material="cork"/>
    <geom class="leg" pos="0.47 0.27 0.18"/>
    <geom class="leg" pos="0.47 -0.27 0.18"/>
    <geom class="leg" pos="-0.27 0.27 0.18"/>
    <geom class="leg" pos="-0.27 -0.27 0.18"/>
    <site name="goal" pos="0.36 0.2 0.44" size="0.04" rgba="0.2 0.9 0.4 0.25"/>

    <body name="base" pos="-0.16 0 0.4" childclass="arm" gravcomp="1">
      <joint name="turn" axis="0 0 1" range="-50 50"/>
      <geom type="cylinder" size="0.06 0.03" pos="0 0 0.031"/>
      <geom class="link" size="0.035" fromto="0 0 0.06 0 0 0.13"/>
      <body name="upper_arm" pos="0 0 0.14" gravcomp="1">
        <joint name="shoulder" range="0 25"/>
        <geom class="hub" size="0.04 0.045"/>
        <geom class="link" size="0.028" fromto="0 0 0 0.1 0 0.2"/>
        <body name="forearm" pos="0.1 0 0.2" gravcomp="1">
          <joint name="elbow" range="-10 15"/>
          <geom class="hub" size="0.034 0.038"/>
          <geom class="link" size="0.022" fromto="0 0 0 0.22 0 -0.03"/>
          <body name="hand" pos="0.22 0 -0.03" euler="0 60 0" gravcomp="1">
            <joint name="wrist" range="-15 10"/>
            <geom class="hub" size="0.026 0.03"/>
            <geom type="box" size="0.015 0.045 0.018" pos="0.04 0 0" material="shell"/>
            <camera name="wrist" pos="0.02 0 0.05" xyaxes="0 -1 0  0.2 0 1" fovy="70"/>
            <body name="left_finger" pos="0.088 0.008 0" childclass="finger">
              <joint name="left_finger" axis="0 1 0"/>
              <geom/>
            </body>
            <body name="right_finger" pos="0.088 -0.008 0" childclass="finger">
              <joint name="right_finger" axis="0 -1 0"/>
              <geom/>
            </body>
          </body>
        </body>
      </body>
    </body>

    <body name="block" pos="0.27 -0.02 0.425" euler="0 0 20">
      <freejoint/>
      <geom name="block" type="box" size="0.025 0.025 0.025" rgba="0.85 0.15 0.15 1"/>
    </body>
    <body name="ball" pos="0.22 -0.16 0.435">
      <freejoint/>
      <geom name="ball" size="0.035" material="ball" condim="6" friction="1 0.01 0.002"/>
    </body>
    <body name="gem" pos="0.24 0.13 0.435">
      <freejoint/>
      <geom name="gem" type="mesh" mesh="gem" rgba="0.55 0.3 0.85 1"/>
    </body>
  </worldbody>

  <equality>
    <joint joint1="left_finger" joint2="right_finger"/>
  </equality>

  <actuator>
    <position name="turn" class="arm" joint="turn"
              ctrlrange="-0.8726646259971648 0.8726646259971648"/>
    <position name="shoulder" class="arm" joint="shoulder" ctrlrange="0 0.4363323129985824"/>
    <position name="elbow" class="arm" joint="elbow"
              ctrlrange="-0.17453292519943292 0.2617993877991494"/>
    <position name="wrist" class="arm" joint="wrist"
              ctrlrange="-0.2617993877991494 0.17453292519943292"/>
    <position name="grip" class="arm" joint="left_finger" kp="200" ctrlrange="0 0.03"/>
  </actuator>
</mujoco>
