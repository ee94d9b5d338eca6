/** A tool was given something that it cannot work on, so it has found nothing either way. */
export class WrongCall extends Error {}
