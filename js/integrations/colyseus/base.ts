// Colyseus's `Room` and `Client`, whose type parameters differ between its lines. Of each pair
// below, one is an error under the installed line, and the other is chosen.
// biome-ignore-all lint/suspicious/noTsIgnore: which of them errs depends on the user's project
import type { Client, Room } from "@colyseus/core";
import { core } from "./core.js";

/** @ts-ignore */
export type Client16<UserData, AuthData> = Client<UserData, AuthData>;
/** @ts-ignore */
export type Client18<UserData, AuthData> = Client<{ userData: UserData; auth: AuthData }>;
/** @ts-ignore */
export type Room16<UserData, AuthData> = Room<object, Record<string, unknown>, UserData, AuthData>;
/** @ts-ignore */
export type Room18<Of> = Room<{ metadata: Record<string, unknown>; client: Of }>;

export type ClientOf<UserData, AuthData> = "onDrop" extends keyof Room
  ? Client18<UserData, AuthData>
  : Client16<UserData, AuthData>;

export type RoomOf<UserData, AuthData> = "onDrop" extends keyof Room
  ? Room18<Client18<UserData, AuthData>>
  : Room16<UserData, AuthData>;

export const BaseRoom = core.Room as Pick<typeof Room, "onAuth"> &
  (new <UserData, AuthData>() => RoomOf<UserData, AuthData>);
