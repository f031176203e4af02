import "./viewport.css";

export { Viewport } from "./viewport";
