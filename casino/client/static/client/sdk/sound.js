// Short tones, made in the browser. There are none until the player turns them on.

import { lasting } from "../storage.js";

const SETTING = "evenhand.sound";
// Each note is its pitch in hertz, and its start and length in seconds.
const NOTES = {
  tick: [[1100, 0, 0.03]],
  stop: [[170, 0, 0.09]],
  chip: [[1500, 0, 0.03], [1900, 0.04, 0.03]],
  ball: [[520, 0, 0.07]],
  win: [[523, 0, 0.15], [659, 0.1, 0.15], [784, 0.2, 0.15], [1047, 0.3, 0.4]],
};

let audio;

export const hasSound = () => lasting.getItem(SETTING) === "on";
export const setSound = (isOn) => lasting.setItem(SETTING, isOn ? "on" : "off");

export function sound(name) {
  if (!hasSound() || !navigator.userActivation?.hasBeenActive) return;
  audio ??= new AudioContext();
  for (const [frequency, delay, length] of NOTES[name]) {
    const [tone, volume, start] = [new OscillatorNode(audio, { frequency, type: "triangle" }), new GainNode(audio), audio.currentTime + delay];
    volume.gain.setValueAtTime(0.15, start).exponentialRampToValueAtTime(0.001, start + length);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + length);
  }
}
