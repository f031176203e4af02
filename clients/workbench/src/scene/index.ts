import "./scene.css";

export { Hierarchy } from "./hierarchy";
export { Inspector } from "./inspector";
export { PlayControls } from "./play-controls";
