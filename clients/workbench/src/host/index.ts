export { fromBase64, toBase64 } from "./bytes";
export { HostError, hasCode, isAbsent, messageOf } from "./errors";
export { eventsAfter, following, type HostEvent, onEvent } from "./events";
export { type CallOptions, call, connect, connection, type Progress, welcome, whileConnected } from "./link";
export { usePolled } from "./polling";
export { type Query, useQuery } from "./query";
export { currentSession, sessionProblem } from "./session";
