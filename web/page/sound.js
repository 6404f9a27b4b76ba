// The sounds of a game, made here so that no file is needed.

/** Each note's start in seconds, its pitch and its length. */
const SOUNDS = {
  move: [[0, 260, 0.07]],
  capture: [
    [0, 180, 0.09],
    [0.04, 330, 0.07],
  ],
  end: [
    [0.15, 520, 0.25],
    [0.32, 390, 0.4],
  ],
};

/** @type {AudioContext | undefined} */
let context;

export const isMuted = () => localStorage.muted === "yes";

export function toggleSound() {
  localStorage.muted = isMuted() ? "" : "yes";
}

/** @param {keyof typeof SOUNDS} name */
export function sound(name) {
  // Browsers refuse sound until the user has done something.
  if (isMuted() || !navigator.userActivation.hasBeenActive) return;
  context ??= new AudioContext();
  for (const [delay, frequency, length] of SOUNDS[name]) {
    const start = context.currentTime + delay;
    const [note, volume] = [
      new OscillatorNode(context, { type: "triangle", frequency }),
      new GainNode(context),
    ];
    volume.gain.setValueAtTime(0.4, start).exponentialRampToValueAtTime(0.001, start + length);
    note.connect(volume).connect(context.destination);
    note.start(start);
    note.stop(start + length);
  }
}
