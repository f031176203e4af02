export interface Download {
  source: string;
  sizeBytes: number;
  fallback?: string;
}

export interface ModelInfo {
  provider: string;
  id: string;
  name: string;
  baseUrl?: string;
  note?: string;
  download?: Download;
}

export interface Preset {
  name: string;
  title: string;
  baseUrl?: string;
  needsKey: boolean;
}

export interface ModelList {
  path: string;
  default?: string;
  recommended: string;
  models: ModelInfo[];
  problems: string[];
  presets: Preset[];
}

export interface ModelTest {
  callsTools: boolean;
}

export function referenceOf({ provider, id }: { provider: string; id: string }): string {
  return `${provider}/${id}`;
}
