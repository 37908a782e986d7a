// The calls that the G2 app makes on the Even Hub SDK. Its classes are met as plain objects.

export interface Container {
  containerID: number;
  containerName: string;
}

export interface PageLayout {
  containerTotalNum: number;
  textObject: Container[];
}

export interface HubEvent {
  audioEvent?: { audioPcm: Uint8Array };
  sysEvent?: { eventType?: number };
  textEvent?: { eventType?: number };
}

export interface Bridge {
  audioControl(on: boolean, source: "glasses"): Promise<boolean>;
  createStartUpPageContainer(page: PageLayout): Promise<number>;
  getLocalStorage(key: string): Promise<string>;
  onEvenHubEvent(listener: (event: HubEvent) => void): void;
  rebuildPageContainer(page: PageLayout): Promise<boolean>;
  setLocalStorage(key: string, value: string): Promise<boolean>;
  shutDownPageContainer(exitMode: number): Promise<boolean>;
  textContainerUpgrade(change: Container & { content: string }): Promise<boolean>;
}

export function waitForEvenAppBridge(): Promise<Bridge>;
