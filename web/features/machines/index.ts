/** The machines feature: the other machines that a hub connects to, and folders on any machine. */
import "./machines.css";
import type { Machine } from "../../core/api";
import type { Feature } from "../../core/registries";
import { useMachineStore } from "./machines";

const setMachines = ({ machines }: { machines: Machine[] }) => useMachineStore.setState({ machines });

export default { onMessage: { hello: setMachines, machines: setMachines } } satisfies Feature;
