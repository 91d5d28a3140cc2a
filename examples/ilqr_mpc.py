"""iLQR as model-predictive control: swing up a pole on a cart, and catch it after a shove.

Every 40 ms the plan is shifted and improved once, on the exact derivatives of the forward
dynamics, and its first force goes to the simulator.
"""

import matplotlib.pyplot as plt
import numpy as np

import robot_dynamics as rd

# The cart slides along z, and x is up. The pole is 0.3 kg at 0.5 m, and stands at an angle of 0.
cart = rd.DHLink(prismatic=True, inertia=rd.Inertia.sphere(1.0, 0.05))
pole = rd.DHLink(alpha=np.pi / 2, inertia=rd.Inertia.point(0.3, (0.5, 0, 0)))
model = rd.model_from_dh([cart, pole], modified=True, gravity=(-9.81, 0, 0))
dyn = rd.Dynamics(model)

DT, HORIZON = 0.04, 40
MOTOR = np.array([[1.0], [0.0]])  # tau = MOTOR u: the pole has none
Q, R = np.diag([2.0, 2.0, 0.1, 0.1]), np.diag([0.05])  # a step costs xᵀ Q x + uᵀ R u; x = (q, v)
Q_END = 100 * Q


def simulate(x, xs, us, k, K):
    """Return the cost, states and forces of a plan that is corrected by k + K (x - xs)."""
    states, forces = [x], []
    for t in range(HORIZON):
        u = us[t] + k[t] + K[t] @ (x - xs[t])
        v = x[2:] + DT * dyn.forward_dynamics(x[:2], x[2:], MOTOR @ u)  # semi-implicit Euler
        x = np.concatenate([x[:2] + DT * v, v])
        states.append(x)
        forces.append(u)
    xs, us = np.array(states), np.array(forces)
    return np.sum(xs[:-1] @ Q * xs[:-1]) + np.sum(us @ R * us) + x @ Q_END @ x, xs, us


def backward_pass(xs, us):
    """Return the corrections k and the gains K that are best for the linearised plan."""
    da_dq, da_dv, da_dtau = dyn.forward_dynamics_derivatives(xs[:-1, :2], xs[:-1, 2:], us @ MOTOR.T)
    dx_da = np.vstack([DT**2 * np.eye(2), DT * np.eye(2)])
    As = np.eye(4) + DT * np.eye(4, k=2) + dx_da @ np.dstack([da_dq, da_dv])
    Bs = dx_da @ da_dtau @ MOTOR
    Vx, Vxx = Q_END @ xs[-1], Q_END
    k, K = np.empty((HORIZON, 1)), np.empty((HORIZON, 1, 4))
    for t in reversed(range(HORIZON)):
        A, B = As[t], Bs[t]
        Qu, Qux, Quu = R @ us[t] + B.T @ Vx, B.T @ Vxx @ A, R + B.T @ Vxx @ B
        k[t], K[t] = -np.linalg.solve(Quu, Qu), -np.linalg.solve(Quu, Qux)
        Vx, Vxx = Q @ xs[t] + A.T @ Vx + Qux.T @ k[t], Q + A.T @ Vxx @ A + Qux.T @ K[t]
    return k, K


def improve(x, xs, us, K):
    """Return the plan after one iteration of iLQR from the state x."""
    cost, xs, us = simulate(x, xs, us, 0 * us, K)
    k, K = backward_pass(xs, us)
    for share in 0.5 ** np.arange(8):
        new_cost, new_xs, new_us = simulate(x, xs, us, share * k, K)
        if new_cost < cost:
            return new_xs, new_us, K
    return xs, us, K


plant = rd.Plant(model, [0, np.pi], dt=DT / 4)
plan = np.zeros((HORIZON + 1, 4)), np.zeros((HORIZON, 1)), np.zeros((HORIZON, 1, 4))
for _ in range(20):
    plan = improve(np.concatenate([plant.q, plant.v]), *plan)

log = []
while plant.time < 7:
    time, q, v, _ = plant.read()
    xs, us, K = improve(np.concatenate([q, v]), *plan)
    plant.command(MOTOR @ us[0])
    plant.push("link2", [0, 0, 0, 0, 1, 0] if 3.5 < time < 3.6 else None)
    for _ in range(4):
        plant.step()
    log.append([time, *q, us[0, 0]])
    plan = [np.concatenate([part[1:], part[-1:]]) for part in (xs, us, K)]

time, position, angle, force = np.transpose(log)
print(f"The pole ends {abs(angle[-1]):.1e} rad from upright.")
figure, axes = plt.subplots(3, sharex=True, layout="constrained")
curves = {"pole (°)": np.degrees(angle), "cart (m)": position, "force (N)": force}
for row, (label, values) in zip(axes, curves.items(), strict=True):
    row.plot(time, values)
    row.set_ylabel(label)
axes[0].set_title("A pole swung up to 0°, and shoved at 3.5 s")
axes[-1].set_xlabel("time (s)")
figure.savefig("ilqr_mpc.png")
