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
  thinkingLevels: string[];
  /** Present until it has been downloaded. */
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

export function referenceOf({ provider, id }: ModelInfo): string {
  return `${provider}/${id}`;
}
